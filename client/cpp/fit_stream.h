#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "client/cpp/batch.h"
#include "lowdim/v1/service.pb.h"

namespace grpc {
class Channel;
}

namespace lowdim::client {

// The upload of one Fit, for data that need not be in memory at once. Destroying it before Commit
// abandons the upload, and leaves nothing on the server. Not thread-safe.
class FitStream {
 public:
  FitStream(const std::shared_ptr<grpc::Channel>& channel, const v1::FitHeader& header);
  FitStream(FitStream&&) noexcept;
  ~FitStream();

  // The server's refusal of a row may show only in a later Add, or in Commit. After an error,
  // every call returns that error.
  absl::Status Add(const Batch& batch);
  // Returns the queued job or, if the header says `wait`, the ended one.
  absl::StatusOr<v1::Job> Commit();

 private:
  struct Call;

  void Send(const v1::FitRequest& part);

  std::unique_ptr<Call> call_;
};

}  // namespace lowdim::client
