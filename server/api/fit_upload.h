#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/features/featurizers.h"
#include "lowdim/v1/service.pb.h"
#include "server/api/handlers.h"
#include "server/convert/documents.h"
#include "server/convert/table_head.h"
#include "server/store/catalog.h"
#include "server/store/store.h"

namespace lowdim::server {

// The server's side of one Fit stream. Each batch is checked and written to disk as it arrives,
// but for the head of a table. Unless Commit succeeds, nothing of it remains.
class FitUpload {
 public:
  static StatusOr<std::unique_ptr<FitUpload>> Begin(const v1::FitHeader& header,
                                                    const Backend& backend, const Call& call);
  FitUpload(Submission submission, FeatureSpec features, const v1::FitHeader& header,
            std::unique_ptr<NewBlob> blob, const Backend& backend);
  ~FitUpload();

  Status Add(const v1::FitBatch& batch, Reservation& memory);
  // Returns the queued job, once the upload is durable.
  StatusOr<v1::Job> Commit(const v1::FitCommit& commit, Reservation& memory);

 private:
  class Fingerprint;

  BatchRules Rules(size_t first_row) const;
  // These settle the columns and the kind of input, and begin the file.
  Status BeginWith(const v1::FitBatch& first);
  Status BeginWithEncoder();
  Status BeginWithHead(TableHead& head, Reservation& memory);
  Status Store(const v1::FitBatch& batch, Reservation& memory);

  const Backend& backend_;
  Submission submission_;
  std::unique_ptr<NewBlob> blob_;
  SectionWriter writer_;
  std::unique_ptr<Fingerprint> fingerprint_;  // It is null if there is no request ID.
  DocumentReader documents_;
  FeatureSpec features_;
  std::optional<TableHead> head_;  // It is dropped once the file has begun.
  bool names_columns_;             // The header says what some columns of a table are.
  Columns columns_;
  std::optional<InputKind> kind_;  // The first rows set it.
  size_t size_;  // This length of dense vectors is 0 until the names or the first row set it.
  size_t received_bytes_ = 0;
  uint64_t fit_bytes_ = 0;  // A fit of the rows so far takes at least this much memory.
};

}  // namespace lowdim::server
