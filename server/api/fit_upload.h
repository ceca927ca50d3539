#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "lowdim/v1/service.pb.h"
#include "server/api/backend.h"
#include "server/jobs/upload_file.h"
#include "server/store/catalog.h"
#include "server/store/new_blob.h"

namespace lowdim::server {

// The server's side of one Fit stream. Each batch is checked and written to disk as it arrives.
// Unless Commit succeeds, nothing of it remains.
class FitUpload {
 public:
  static StatusOr<std::unique_ptr<FitUpload>> Begin(const v1::FitHeader& header,
                                                    const Backend& backend);
  FitUpload(Submission submission, std::span<const std::string_view> column_names,
            std::unique_ptr<NewBlob> blob, const Backend& backend);
  ~FitUpload();

  Status Add(const v1::FitBatch& batch);
  // Returns the queued job, once the upload is durable.
  StatusOr<v1::Job> Commit(const v1::FitCommit& commit);

 private:
  class Fingerprint;

  Status AddDocument(const v1::Record& record);

  const Backend& backend_;
  Submission submission_;
  std::unique_ptr<NewBlob> blob_;
  UploadWriter writer_;
  std::unique_ptr<Fingerprint> fingerprint_;
  std::vector<Document> documents_;
  std::unordered_map<std::string, size_t> row_with_id_;
  bool has_names_;
  size_t columns_;  // 0 until the names or the first row tell.
  size_t received_bytes_ = 0;
};

}  // namespace lowdim::server
