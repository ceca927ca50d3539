#include "server/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server_builder.h>

#include <functional>

#include "grpc/health/v1/health.pb.h"
#include "server/address.h"
#include "server/grpc/service.h"

namespace lowdim::server {
namespace {

StatusOr<Listener> Listen(const std::string& address,
                          const std::shared_ptr<grpc::ServerCredentials>& credentials,
                          const std::function<void(grpc::ServerBuilder&)>& add_services) {
  Listener listener;
  LOWDIM_ASSIGN_OR_RETURN(listener.acceptor, Acceptor::Bind(address));
  listener.address = WithPort(address, listener.acceptor->port());
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // This links in what reflection describes.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  listener.entrance = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
  listener.reflection = std::make_unique<ReflectionV1>();
  builder.RegisterService(listener.reflection.get());
  add_services(builder);
  // A connection that never speaks, or that has long had no call, gives its descriptor back.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 600'000);
  // Clients may ping during a long, silent call to learn that the server is still there.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  // Pings find a client that has vanished. Over a slow link the ping waits behind megabytes of a
  // reply.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 600'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  listener.server = builder.BuildAndStart();
  if (listener.server == nullptr) return CannotListen(address, "the log above has the cause");
  listener.reflection->Connect(listener.server->InProcessChannel({}));
  listener.server->GetHealthCheckService()->SetServingStatus(kServiceName, true);
  return listener;
}

}  // namespace

void Listener::Open(int descriptors, std::function<void(bool)> on_change) {
  const auto take = [into = entrance](int listener, int connection) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
    parameters.listener_fd = listener;
    parameters.fd = connection;
    into->HandleNewConnection(&parameters);
  };
  acceptor->Start({descriptors, take, std::move(on_change)});
}

StatusOr<Listener> ListenForApi(const std::string& address,
                                const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                grpc::Service& service, const Limits& limits, bool has_replicas) {
  return Listen(address, credentials, [&](grpc::ServerBuilder& builder) {
    builder.RegisterService(&service);
    // Past this many idle threads gRPC ends one, and would start another for the very next call.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64);
    // gRPC's own refusal cannot name our flag, so it is kept for messages far past the limit.
    constexpr uint64_t kHeadroom = 32 << 20;
    builder.SetMaxReceiveMessageSize(static_cast<int>(limits.message_bytes.value + kHeadroom));
    // gRPC receives a request before our account can know of it, and so needs a bound of its own.
    grpc::ResourceQuota quota;
    builder.SetResourceQuota(quota.Resize(
        std::max(limits.memory.value / 4, 2 * limits.message_bytes.value + kHeadroom)));
    if (has_replicas) builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, 300'000);
  });
}

StatusOr<Listener> ListenForHealth(const std::string& address) {
  return Listen(address, grpc::InsecureServerCredentials(), [](grpc::ServerBuilder&) {});
}

}  // namespace lowdim::server
