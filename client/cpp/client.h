#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/batch.h"
#include "client/cpp/fit_stream.h"
#include "lowdim/v1/service.pb.h"

namespace lowdim::client {

struct ClientOptions {
  // For each call, and each chunk of a query. Uploads and waiting for a job have none.
  std::optional<std::chrono::milliseconds> timeout = std::nullopt;
};

// A connection to a lowdim server. Errors carry the server's code and message; a server that
// cannot be reached, or that stops answering, gives UNAVAILABLE within seconds. Thread-safe.
//
//   Client client("127.0.0.1:50051");
//   v1::FitHeader header;
//   header.set_model_id("roll");
//   absl::StatusOr<v1::Job> job = client.Fit(header, {.rows = {points, 3}});
//   v1::EmbedRequest request;
//   request.set_model_id("roll");
//   absl::StatusOr<v1::EmbedResponse> reply = client.Embed(request, {new_points, 3});
class Client {
 public:
  using JobObserver = std::function<void(const v1::Job&)>;

  explicit Client(const std::string& address, const ClientOptions& options = {});

  // Uploads the batch and waits for the model. A job that fails gives its error.
  absl::StatusOr<v1::Job> Fit(const v1::FitHeader& header, const Batch& batch) const;
  FitStream StartFit(const v1::FitHeader& header) const;

  // Returns the job once it has ended, in whatever state.
  absl::StatusOr<v1::Job> WatchJob(const std::string& job_id,
                                   const JobObserver& observe = nullptr) const;
  absl::StatusOr<v1::Job> GetJob(const std::string& job_id) const;
  absl::StatusOr<v1::Job> CancelJob(const std::string& job_id) const;
  // Every page, newest first. An empty ID means every model.
  absl::StatusOr<std::vector<v1::Job>> ListJobs(const std::string& model_id = "") const;

  // `settings` names the model and the options, and holds no rows. The rows travel packed, in
  // chunks, and the replies come back joined into one. ABORTED if the model was replaced midway.
  absl::StatusOr<v1::EmbedResponse> Embed(const v1::EmbedRequest& settings, const Rows& rows) const;
  absl::StatusOr<v1::ClassifyResponse> Classify(const v1::ClassifyRequest& settings,
                                                const Rows& rows) const;
  absl::StatusOr<v1::SearchResponse> Search(const v1::SearchRequest& settings,
                                            const Rows& rows) const;
  absl::StatusOr<v1::ReconstructResponse> Reconstruct(const v1::ReconstructRequest& settings,
                                                      const Rows& coordinates) const;

  absl::StatusOr<v1::Model> GetModel(const std::string& model_id) const;
  absl::StatusOr<std::vector<v1::Model>> ListModels() const;
  absl::Status DeleteModel(const std::string& model_id) const;

 private:
  class Connection;

  std::shared_ptr<const Connection> connection_;
};

// The error of a job that failed or was cancelled, and otherwise OK.
absl::Status StatusOf(const v1::Job& job);

// The values of a packed reply, row after row.
std::vector<float> Unpack(const v1::PackedMatrix& packed);

}  // namespace lowdim::client
