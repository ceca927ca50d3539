#include "server/grpc/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <thread>

#include "server/errors.h"
#include "server/models/model_cache.h"

namespace lowdim::server {

// A reply, and what its call keeps until gRPC has sent it.
struct HeldReply {
  Admission admission;
  std::optional<IdleWatch::Timer> timer;
  std::unique_ptr<google::protobuf::Message> message;
};

}  // namespace lowdim::server

template <>
class grpc::SerializationTraits<lowdim::server::HeldReply> {
 public:
  static Status Serialize(const lowdim::server::HeldReply& reply, ByteBuffer* bytes, bool* owned) {
    return SerializationTraits<google::protobuf::Message>::Serialize(*reply.message, bytes, owned);
  }
};

namespace lowdim::server {

namespace stock = grpc::internal;  // Generated services are made of these parts.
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
  // Most single queries are over sooner than this, and a poll would add much to their time.
  constexpr std::chrono::milliseconds kUnwatched{1};
  return [&context, deadline = context.deadline(), handler = std::this_thread::get_id(),
          watched = std::chrono::steady_clock::now() + kUnwatched] {
    if (std::chrono::system_clock::now() >= deadline) {
      return Error(StatusCode::kDeadlineExceeded, "the deadline has passed");
    }
    // IsCancelled polls the call's queue, which few threads may do at once. One is enough.
    if (std::this_thread::get_id() == handler && std::chrono::steady_clock::now() >= watched &&
        context.IsCancelled()) {
      return CallerHasGone();
    }
    return OkStatus();
  };
}

}  // namespace

Service::Service(Gate& gate) : gate_(gate) {
  for (const Rpc& rpc : AllRpcs()) {
    const char* path =
        paths_.emplace_back(fmt::format("/{}/{}", kServiceName, rpc.method->name())).c_str();
    using enum stock::RpcMethod::RpcType;
    if (rpc.method->client_streaming()) {
      AddMethod(new stock::RpcServiceMethod(path, CLIENT_STREAMING, UploadHandler(rpc)));
    } else if (rpc.method->server_streaming()) {
      AddMethod(new stock::RpcServiceMethod(path, SERVER_STREAMING, DownloadHandler(rpc)));
    } else {
      AddMethod(new stock::RpcServiceMethod(path, NORMAL_RPC, UnaryHandler(rpc)));
    }
  }
}

grpc::Status Service::Run(const Rpc& rpc, ServerContext& context, Admission& admission,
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

stock::MethodHandler* Service::UnaryHandler(const Rpc& rpc) {
  const auto handle = [this, &rpc](Service*, ServerContext* context, const ByteBuffer* bytes,
                                   HeldReply* reply) {
    reply->message.reset(rpc.empty_reply->New());
    Admission& admission = reply->admission;
    grpc::Status status = Run(rpc, *context, admission, [&](const Call& call) {
      const auto read = [&](auto& request) { return Accept(*bytes, call, call.memory, request); };
      return rpc.answer({.read = read, .reply = reply->message.get()}, backend_, call);
    });
    if (!status.ok()) reply->message.reset(rpc.empty_reply->New());
    reply->timer.emplace(idle_, *context, PatienceFor(admission.KeepOnly(*reply->message)));
    return status;
  };
  return new stock::RpcMethodHandler<Service, ByteBuffer, HeldReply>(handle, this);
}

stock::MethodHandler* Service::UploadHandler(const Rpc& rpc) {
  const auto handle = [this, &rpc](Service*, ServerContext* context,
                                   grpc::ServerReader<ByteBuffer>* stream, HeldReply* reply) {
    reply->message.reset(rpc.empty_reply->New());
    Admission admission;
    return Run(rpc, *context, admission, [&](const Call& call) {
      Reservation of_part(backend_.models.memory(), Holder::kCall);
      const Limit& patience = backend_.limits.upload_idle_seconds;
      const auto read = [&](google::protobuf::Message& part) {
        part.Clear();  // This frees it, since a part is a oneof.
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
      return rpc.answer({.read = read, .reply = reply->message.get()}, backend_, call);
    });
  };
  return new stock::ClientStreamingHandler<Service, ByteBuffer, HeldReply>(handle, this);
}

stock::MethodHandler* Service::DownloadHandler(const Rpc& rpc) {
  using google::protobuf::Message;
  const auto handle = [this, &rpc](Service*, ServerContext* context, const ByteBuffer* bytes,
                                   grpc::ServerWriter<Message>* stream) {
    bool was_idle = false;
    const auto write = [&](const Message& part) {
      const IdleWatch::Timer timer(idle_, *context, PatienceFor(part.ByteSizeLong()));
      const bool was_sent = stream->Write(part);
      was_idle |= timer.has_cancelled();
      return was_sent ? OkStatus() : CallerHasGone();
    };
    Admission admission;
    return Run(rpc, *context, admission, [&](const Call& call) {
      const auto read = [&](auto& request) { return Accept(*bytes, call, call.memory, request); };
      const Status status = rpc.answer({.read = read, .write = write}, backend_, call);
      return was_idle ? WasIdle(backend_.limits.reply_idle_seconds) : status;
    });
  };
  return new stock::ServerStreamingHandler<Service, ByteBuffer, Message>(handle, this);
}

}  // namespace lowdim::server
