#include "client/cpp/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "client/cpp/chunked_query.h"
#include "client/cpp/wire.h"
#include "lowdim/v1/service.grpc.pb.h"

namespace lowdim::client {
namespace {

using Stub = v1::LowdimService::Stub;

constexpr size_t kRowsPerCall = 1024;
constexpr size_t kHitsPerCall = 16384;

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);  // The server bounds its replies.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 3000);  // Also the time allowed to connect.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 3000);
  // Pings notice a server that hangs. While the caller is busy between the writes of an upload,
  // gRPC reads the socket only every 5 s, so the wait for an answer must be longer than that.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 6000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

class Client::Connection {
 public:
  template <typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

  Connection(const std::string& address, const ClientOptions& options)
      : options_(options),
        channel_(Connect(address)),
        stub_(v1::LowdimService::NewStub(channel_)) {}

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  Stub& stub() const { return *stub_; }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Request, Response> method, const Request& request) const {
    grpc::ClientContext context;
    if (options_.timeout)
      context.set_deadline(std::chrono::system_clock::now() + *options_.timeout);
    Response response;
    const grpc::Status status = (stub().*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  template <typename Request, typename Response>
  absl::StatusOr<v1::Job> CallForJob(Method<Request, Response> method,
                                     const std::string& id) const {
    Request request;
    request.set_job_id(id);
    const absl::StatusOr<Response> reply = Call(method, request);
    if (!reply.ok()) return reply.status();
    return reply->job();
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Query(Method<Request, Response> method, const Request& settings,
                                 const Rows& rows, size_t max_rows = kRowsPerCall) const {
    return QueryInChunks(settings, rows, max_rows,
                         [&](const Request& request) { return Call(method, request); });
  }

  template <typename Item, typename Request, typename Response, typename ItemsOf>
  absl::StatusOr<std::vector<Item>> List(Method<Request, Response> method, Request request,
                                         const ItemsOf& items_of) const {
    std::vector<Item> items;
    while (true) {
      const absl::StatusOr<Response> page = Call(method, request);
      if (!page.ok()) return page.status();
      items.insert(items.end(), items_of(*page).begin(), items_of(*page).end());
      if (page->next_page_token().empty()) return items;
      request.set_page_token(page->next_page_token());
    }
  }

 private:
  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
};

Client::Client(const std::string& address, const ClientOptions& options)
    : connection_(std::make_shared<Connection>(address, options)) {}

absl::StatusOr<v1::Job> Client::Fit(const v1::FitHeader& header, const Batch& batch) const {
  FitStream stream = StartFit(header);
  stream.Add(batch).IgnoreError();  // Commit returns it.
  absl::StatusOr<v1::Job> job = stream.Commit();
  if (job.ok()) job = WatchJob(job->id());
  if (job.ok() && !StatusOf(*job).ok()) return StatusOf(*job);
  return job;
}

FitStream Client::StartFit(const v1::FitHeader& header) const {
  return {connection_->channel(), header};
}

absl::StatusOr<v1::Job> Client::WatchJob(const std::string& job_id,
                                         const JobObserver& observe) const {
  grpc::ClientContext context;
  v1::WatchJobRequest request;
  request.set_job_id(job_id);
  const auto stream = connection_->stub().WatchJob(&context, request);
  v1::Job job;
  for (v1::WatchJobResponse update; stream->Read(&update);) {
    job = update.job();
    if (observe) observe(job);
  }
  if (const grpc::Status status = stream->Finish(); !status.ok()) return FromGrpc(status);
  return job;
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& job_id) const {
  return connection_->CallForJob(&Stub::GetJob, job_id);
}

absl::StatusOr<v1::Job> Client::CancelJob(const std::string& job_id) const {
  return connection_->CallForJob(&Stub::CancelJob, job_id);
}

absl::StatusOr<std::vector<v1::Job>> Client::ListJobs(const std::string& model_id) const {
  v1::ListJobsRequest request;
  request.set_model_id(model_id);
  return connection_->List<v1::Job>(&Stub::ListJobs, request,
                                    [](const auto& page) -> auto& { return page.jobs(); });
}

absl::StatusOr<v1::EmbedResponse> Client::Embed(const v1::EmbedRequest& settings,
                                                const Rows& rows) const {
  return connection_->Query(&Stub::Embed, settings, rows);
}

absl::StatusOr<v1::ClassifyResponse> Client::Classify(const v1::ClassifyRequest& settings,
                                                      const Rows& rows) const {
  return connection_->Query(&Stub::Classify, settings, rows);
}

absl::StatusOr<v1::SearchResponse> Client::Search(const v1::SearchRequest& settings,
                                                  const Rows& rows) const {
  const size_t max_rows = kHitsPerCall / std::max<size_t>(1, settings.top());
  return connection_->Query(&Stub::Search, settings, rows, std::min(kRowsPerCall, max_rows));
}

absl::StatusOr<v1::ReconstructResponse> Client::Reconstruct(const v1::ReconstructRequest& settings,
                                                            const Rows& coordinates) const {
  return connection_->Query(&Stub::Reconstruct, settings, coordinates);
}

absl::StatusOr<v1::Model> Client::GetModel(const std::string& model_id) const {
  v1::GetModelRequest request;
  request.set_model_id(model_id);
  const auto reply = connection_->Call(&Stub::GetModel, request);
  if (!reply.ok()) return reply.status();
  return reply->model();
}

absl::StatusOr<std::vector<v1::Model>> Client::ListModels() const {
  return connection_->List<v1::Model>(&Stub::ListModels, v1::ListModelsRequest(),
                                      [](const auto& page) -> auto& { return page.models(); });
}

absl::Status Client::DeleteModel(const std::string& model_id) const {
  v1::DeleteModelRequest request;
  request.set_model_id(model_id);
  return connection_->Call(&Stub::DeleteModel, request).status();
}

absl::Status StatusOf(const v1::Job& job) {
  return {static_cast<absl::StatusCode>(job.error().code()), job.error().message()};
}

std::vector<float> Unpack(const v1::PackedMatrix& packed) {
  std::vector<float> values(packed.data().size() / sizeof(float));
  if (!values.empty())
    std::memcpy(values.data(), packed.data().data(), values.size() * sizeof(float));
  return values;
}

}  // namespace lowdim::client
