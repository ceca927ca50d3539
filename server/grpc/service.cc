#include "server/grpc/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <thread>

#include "server/errors.h"
#include "server/models/model_cache.h"

namespace lowdim::server {

// A reply, and what its call keeps until gRPC has sent it.
template <typename Response>
struct HeldReply {
  Admission admission;
  std::optional<IdleWatch::Timer> timer;
  Response message;
};

}  // namespace lowdim::server

template <typename Response>
class grpc::SerializationTraits<lowdim::server::HeldReply<Response>> {
 public:
  static Status Serialize(const lowdim::server::HeldReply<Response>& reply, ByteBuffer* bytes,
                          bool* owned) {
    return SerializationTraits<Response>::Serialize(reply.message, bytes, owned);
  }
};

namespace lowdim::server {

namespace rpc = grpc::internal;  // Generated services are made of these parts.
using grpc::ByteBuffer;
using grpc::ServerContext;

namespace {

constexpr const char* kRequestIdHeader = "x-request-id";

// A header that the call does not have exactly once counts as empty.
std::string_view Header(const grpc::ServerContext& context, const char* name) {
  const auto& headers = context.client_metadata();
  if (headers.count(name) != 1) return {};
  const grpc::string_ref value = headers.find(name)->second;
  return {value.data(), value.size()};
}

// The check must be made on the handler's thread.
Context::StopCheck StopCheckFor(const grpc::ServerContext& context) {
  return [&context, deadline = context.deadline(), handler = std::this_thread::get_id()] {
    if (std::chrono::system_clock::now() >= deadline) {
      return Error(StatusCode::kDeadlineExceeded, "the deadline has passed");
    }
    // IsCancelled polls the call's queue, which few threads may do at once. One is enough.
    if (std::this_thread::get_id() == handler && context.IsCancelled()) {
      return Error(StatusCode::kCancelled, "the caller has gone");
    }
    return OkStatus();
  };
}

Status WasIdle(const Limit& limit) {
  return Error(limit.code, "the caller was idle for {} s ({})", limit.value, limit.flag);
}

}  // namespace

Service::Service(const Backend& backend, const Tokens& tokens, Metrics& metrics)
    : gate_(backend, tokens, metrics) {
  using enum Effect;
  AddUpload<v1::FitRequest, v1::FitResponse>(kWrites);
  AddUnary<v1::CreateRequest, v1::CreateResponse>(kWrites);
  AddDownload<v1::WatchJobRequest, v1::WatchJobResponse>(kReads);
  AddUnary<v1::GetJobRequest, v1::GetJobResponse>(kReads);
  AddUnary<v1::ListJobsRequest, v1::ListJobsResponse>(kReads);
  AddUnary<v1::CancelJobRequest, v1::CancelJobResponse>(kWrites);
  AddUnary<v1::EmbedRequest, v1::EmbedResponse>(kReads);
  AddUnary<v1::ClassifyRequest, v1::ClassifyResponse>(kReads);
  AddUnary<v1::SearchRequest, v1::SearchResponse>(kReads);
  AddUnary<v1::ReconstructRequest, v1::ReconstructResponse>(kReads);
  AddUnary<v1::GetModelRequest, v1::GetModelResponse>(kReads);
  AddUnary<v1::ListModelsRequest, v1::ListModelsResponse>(kReads);
  AddUnary<v1::DeleteModelRequest, v1::DeleteModelResponse>(kWrites);
  AddUnary<v1::ExpireModelRequest, v1::ExpireModelResponse>(kWrites);
  AddUnary<v1::UpsertRequest, v1::UpsertResponse>(kWrites);
  AddUnary<v1::DeleteRequest, v1::DeleteResponse>(kWrites);
  AddUnary<v1::GetDocumentsRequest, v1::GetDocumentsResponse>(kReads);
  AddUnary<v1::ListDocumentsRequest, v1::ListDocumentsResponse>(kReads);
  AddUnary<v1::RefitRequest, v1::RefitResponse>(kWrites, Duration::kLong);
  AddUnary<v1::ActivateVersionRequest, v1::ActivateVersionResponse>(kWrites);
  AddUnary<v1::DeleteVersionRequest, v1::DeleteVersionResponse>(kWrites);
  AddDownload<v1::ExportModelRequest, v1::ExportModelResponse>(kReads);
  AddUpload<v1::ImportModelRequest, v1::ImportModelResponse>(kWrites);
  AddUnary<v1::EvaluateRequest, v1::EvaluateResponse>(kWrites, Duration::kLong);
  AddUnary<v1::CompareRequest, v1::CompareResponse>(kWrites, Duration::kLong);
  AddDownload<v1::PlotRequest, v1::PlotResponse>(kReads);
}

grpc::Status Service::Run(const Gate::Rpc& rpc, ServerContext& context, Admission& admission,
                          const std::function<Status(const Call&)>& handler) {
  const Caller caller{.authorization = Header(context, "authorization"),
                      .request_id = Header(context, kRequestIdHeader),
                      .peer = [&] { return context.peer(); },
                      .check_stop = StopCheckFor(context)};
  const Status status = gate_.Run(rpc, caller, admission, handler);
  context.AddTrailingMetadata(kRequestIdHeader, admission.request_id);
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()), Message(status), EncodeDetails(status)};
}

Status Service::Accept(const ByteBuffer& bytes, const Call& call, Reservation& memory,
                       google::protobuf::Message& request) const {
  grpc::Slice slice;
  const auto join = [&] {
    if (!bytes.DumpToSingleSlice(&slice).ok()) return std::string_view();
    return std::string_view(reinterpret_cast<const char*>(slice.begin()), slice.size());
  };
  return gate_.Accept({bytes.Length(), join}, call.access, memory, request);
}

// A large reply may take long over a slow link, so the time is for each MiB.
std::chrono::seconds Service::PatienceFor(size_t reply_bytes) const {
  return std::chrono::seconds(backend_.limits.reply_idle_seconds.value *
                              std::max<size_t>(1, reply_bytes >> 20));
}

template <typename Request, typename Response>
void Service::AddUnary(Effect effect, Duration duration) {
  const Gate::Rpc method = gate_.Register(*Request::descriptor(), effect, duration);
  const auto handle = [this, method](Service*, ServerContext* context, const ByteBuffer* bytes,
                                     HeldReply<Response>* reply) {
    Response& response = reply->message;
    Admission& admission = reply->admission;
    grpc::Status status = Run(method, *context, admission, [&](const Call& call) {
      Request request;
      LOWDIM_RETURN_IF_ERROR(Accept(*bytes, call, call.memory, request));
      if constexpr (requires { Answer(request, response, backend_); }) {
        return Answer(request, response, backend_);
      } else {
        return Answer(request, response, backend_, call);
      }
    });
    if (!status.ok()) response = Response();
    // A caller that has its small reply must find its place free again.
    constexpr size_t kLargeBytes = 1 << 20;
    const uint64_t reserved = admission.memory ? admission.memory->bytes() : 0;
    const size_t reply_bytes = reserved < kLargeBytes ? 0 : response.ByteSizeLong();
    if (reply_bytes < kLargeBytes) admission.place.reset();
    if (admission.memory) admission.memory->Set(std::min(reserved, 2 * reply_bytes));
    reply->timer.emplace(idle_, *context, PatienceFor(reply_bytes));
    return status;
  };
  Add(method, rpc::RpcMethod::NORMAL_RPC,
      new rpc::RpcMethodHandler<Service, ByteBuffer, HeldReply<Response>>(handle, this));
}

template <typename Request, typename Response>
void Service::AddUpload(Effect effect) {
  const Gate::Rpc method = gate_.Register(*Request::descriptor(), effect, Duration::kLong);
  const auto handle = [this, method](Service*, ServerContext* context,
                                     grpc::ServerReader<ByteBuffer>* stream, Response* response) {
    Admission admission;
    return Run(method, *context, admission, [&](const Call& call) {
      Reservation of_part(backend_.models.memory(), Holder::kCall);
      const Limit& patience = backend_.limits.upload_idle_seconds;
      const ReadRequest<Request> read = [&](Request& part) {
        part = Request();
        of_part.Set(0);
        ByteBuffer bytes;
        std::optional<IdleWatch::Timer> timer;
        timer.emplace(idle_, *context, std::chrono::seconds(patience.value));
        const bool was_read = stream->Read(&bytes);
        if (timer->has_cancelled()) return WasIdle(patience);
        timer.reset();  // Parsing, or waiting for memory, is not the caller's idleness.
        if (was_read) return Accept(bytes, call, of_part, part);
        // gRPC does not tell a client that finished from one that broke.
        return InvalidArgument("the stream ended without a commit, so nothing was stored");
      };
      return Answer(read, *response, backend_, call);
    });
  };
  Add(method, rpc::RpcMethod::CLIENT_STREAMING,
      new rpc::ClientStreamingHandler<Service, ByteBuffer, Response>(handle, this));
}

template <typename Request, typename Response>
void Service::AddDownload(Effect effect) {
  const Gate::Rpc method = gate_.Register(*Request::descriptor(), effect, Duration::kLong);
  const auto handle = [this, method](Service*, ServerContext* context, const ByteBuffer* bytes,
                                     grpc::ServerWriter<Response>* stream) {
    bool was_idle = false;
    const WriteReply<Response> write = [&](const Response& part) {
      const IdleWatch::Timer timer(idle_, *context, PatienceFor(part.ByteSizeLong()));
      const bool was_sent = stream->Write(part);
      was_idle |= timer.has_cancelled();
      return was_sent ? OkStatus() : absl::CancelledError("the caller has gone");
    };
    Admission admission;
    return Run(method, *context, admission, [&](const Call& call) {
      Request request;
      LOWDIM_RETURN_IF_ERROR(Accept(*bytes, call, call.memory, request));
      const Status status = Answer(request, write, backend_, call);
      return was_idle ? WasIdle(backend_.limits.reply_idle_seconds) : status;
    });
  };
  Add(method, rpc::RpcMethod::SERVER_STREAMING,
      new rpc::ServerStreamingHandler<Service, ByteBuffer, Response>(handle, this));
}

void Service::Add(const Gate::Rpc& method, rpc::RpcMethod::RpcType type,
                  rpc::MethodHandler* handler) {
  const std::string& path =
      paths_.emplace_back(fmt::format("/{}/{}", kServiceName, method.metrics.method));
  AddMethod(new rpc::RpcServiceMethod(path.c_str(), type, handler));
}

}  // namespace lowdim::server
