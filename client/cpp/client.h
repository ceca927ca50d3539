#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/batch.h"
#include "client/cpp/fit_stream.h"
#include "lowdim/v1/service.pb.h"

namespace lowdim::client {

// Each field holds the text of a PEM file, not its path.
struct Tls {
  // These may sign the server's certificate. By default the system's authorities may.
  std::string authorities = {};
  std::string certificate = {};  // Set this and `key` if the server asks for a certificate.
  std::string key = {};
};

struct ClientOptions {
  // This limits each call, and each chunk of a query. Streams have no limit.
  std::optional<std::chrono::milliseconds> timeout = std::nullopt;
  std::string token = {};  // It is sent with every call, with or without TLS.
  std::optional<Tls> tls = std::nullopt;
};

// A connection to a lowdim server. Errors carry the server's code and message; a server that
// cannot be reached, or that stops answering, gives UNAVAILABLE: within seconds, or within ten
// minutes if it hangs in the middle of a large transfer. Thread-safe.
//
//   Client client("127.0.0.1:50051");
//   v1::FitHeader header;
//   header.set_model_id("roll");
//   absl::StatusOr<v1::Job> job = client.Fit(header, {.rows = {points, 3}});
//   v1::EmbedRequest request;
//   request.set_model_id("roll");
//   absl::StatusOr<v1::EmbedResponse> reply = client.Embed(request, {.rows = {new_points, 3}});
class Client {
 public:
  using JobObserver = std::function<void(const v1::Job&)>;
  using PageObserver = std::function<void(const v1::ListDocumentsResponse&)>;
  using WritePiece = std::function<absl::Status(std::string_view)>;
  // Returns at most the given number of bytes, and an empty string at the end.
  using ReadPiece = std::function<absl::StatusOr<std::string>(size_t)>;

  explicit Client(const std::string& address, const ClientOptions& options = {});

  // Returns OK if the server is serving. It needs no token.
  absl::Status CheckHealth() const;

  // Uploads the batch and waits for the model. A job that fails gives its error.
  absl::StatusOr<v1::Job> Fit(const v1::FitHeader& header, const Batch& batch) const;
  FitStream StartFit(const v1::FitHeader& header) const;
  // Makes a model with no documents, for Upsert to fill.
  absl::StatusOr<v1::Model> Create(const v1::CreateRequest& request) const;
  // Fits a new version to the stored documents. Refit waits as Fit does, and StartRefit does not.
  absl::StatusOr<v1::Job> Refit(const v1::RefitRequest& request) const;
  absl::StatusOr<v1::Job> StartRefit(const v1::RefitRequest& request) const;
  // These score maps. The Start forms do not wait. AddQueries fills a request's queries.
  absl::StatusOr<v1::Job> Evaluate(const v1::EvaluateRequest& request) const;
  absl::StatusOr<v1::Job> StartEvaluate(const v1::EvaluateRequest& request) const;
  absl::StatusOr<v1::Job> Compare(const v1::CompareRequest& request) const;
  absl::StatusOr<v1::Job> StartCompare(const v1::CompareRequest& request) const;

  // Returns the job once it has ended, in whatever state.
  absl::StatusOr<v1::Job> WatchJob(const std::string& job_id,
                                   const JobObserver& observe = nullptr) const;
  absl::StatusOr<v1::Job> GetJob(const std::string& job_id) const;
  absl::StatusOr<v1::Job> CancelJob(const std::string& job_id) const;
  // Returns the jobs of every page, newest first. An empty ID means every model.
  absl::StatusOr<std::vector<v1::Job>> ListJobs(const std::string& model_id = "") const;

  // `settings` names the model and the options, and holds no inputs. Those travel in chunks, and
  // the replies come back joined into one, which is packed if the inputs are `rows`. The status is
  // ABORTED if the model was replaced midway.
  absl::StatusOr<v1::EmbedResponse> Embed(const v1::EmbedRequest& settings,
                                          const Batch& inputs) const;
  absl::StatusOr<v1::ClassifyResponse> Classify(const v1::ClassifyRequest& settings,
                                                const Batch& inputs) const;
  // No inputs are needed if `settings` has document IDs.
  absl::StatusOr<v1::SearchResponse> Search(const v1::SearchRequest& settings,
                                            const Batch& inputs = {}) const;
  absl::StatusOr<v1::ReconstructResponse> Reconstruct(const v1::ReconstructRequest& settings,
                                                      const Rows& coordinates) const;

  // Chunks of up to 1,024 rows and 1 MiB are written in order, each all or none. After an error the
  // earlier ones stay, and it is safe to send the whole batch again.
  absl::StatusOr<v1::UpsertResponse> Upsert(const std::string& model_id, const Batch& batch) const;
  absl::StatusOr<v1::DeleteResponse> Delete(const v1::DeleteRequest& request) const;
  absl::StatusOr<v1::GetDocumentsResponse> GetDocuments(
      const v1::GetDocumentsRequest& request) const;
  // Passes each page to `observe`, from the request's token on.
  absl::Status ListDocuments(const v1::ListDocumentsRequest& request,
                             const PageObserver& observe) const;
  // Returns only the page that the request names.
  absl::StatusOr<v1::ListDocumentsResponse> ListDocumentsPage(
      const v1::ListDocumentsRequest& request) const;

  // Version 0 is the active one.
  absl::StatusOr<v1::Model> GetModel(const std::string& model_id, uint64_t version = 0) const;
  absl::StatusOr<std::vector<v1::Model>> ListModels() const;
  // `erasure_pending` is set as in DeleteModelResponse.
  absl::Status DeleteModel(const std::string& model_id, bool* erasure_pending = nullptr) const;
  absl::Status ActivateVersion(const std::string& model_id, uint64_t version) const;
  absl::Status DeleteVersion(const std::string& model_id, uint64_t version) const;

  // An error from `write` or `read` ends the call, and is returned.
  absl::Status Plot(const v1::PlotRequest& request, const WritePiece& write) const;
  absl::Status ExportModel(const std::string& model_id, const WritePiece& write) const;
  absl::StatusOr<v1::Model> ImportModel(const v1::ImportHeader& header,
                                        const ReadPiece& read) const;

 private:
  class Connection;

  std::shared_ptr<const Connection> connection_;
};

// Returns the error of a job that failed or was cancelled, and otherwise OK.
absl::Status StatusOf(const v1::Job& job);

// Appends a batch to the queries. All batches must have the same form: rows, records or both.
absl::Status AddQueries(const Batch& batch, v1::Queries& queries);

// Returns the values of a packed reply, row after row.
std::vector<float> Unpack(const v1::PackedMatrix& packed);

}  // namespace lowdim::client
