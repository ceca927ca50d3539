#include "server/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_builder.h>

#include <functional>

#include "grpc/health/v1/health.pb.h"
#include "server/address.h"
#include "server/api/service.h"

namespace lowdim::server {
namespace {

StatusOr<Listener> Listen(const std::string& address,
                          const std::shared_ptr<grpc::ServerCredentials>& credentials,
                          const std::function<void(grpc::ServerBuilder&)>& add_services) {
  if (IsLiveSocket(address)) return CannotListen(address);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links in what reflection describes.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, credentials, &port);
  add_services(builder);
  // Otherwise a second server could bind the same port, and silently take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients may ping during a long, silent call to learn that the server is still there.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  // Frees the stream of a client that has vanished.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 120'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return CannotListen(address);
  server->GetHealthCheckService()->SetServingStatus(kServiceName, true);
  return Listener{std::move(server), WithPort(address, port)};
}

}  // namespace

StatusOr<Listener> ListenForApi(const std::string& address,
                                const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                grpc::Service& service, const Limits& limits) {
  return Listen(address, credentials, [&](grpc::ServerBuilder& builder) {
    builder.RegisterService(&service);
    // Past this many idle threads gRPC ends one, and would start another for the very next call.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64);
    // gRPC's own refusal cannot name our flag, so it is kept for messages far past the limit.
    constexpr uint64_t kHeadroom = 32 << 20;
    builder.SetMaxReceiveMessageSize(static_cast<int>(limits.message_bytes.value + kHeadroom));
  });
}

StatusOr<Listener> ListenForHealth(const std::string& address) {
  return Listen(address, grpc::InsecureServerCredentials(), [](grpc::ServerBuilder&) {});
}

}  // namespace lowdim::server
