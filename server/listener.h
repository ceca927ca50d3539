// The gRPC servers behind the addresses. Each answers health checks and reflection with no token.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>

#include <memory>
#include <string>

#include "server/acceptor.h"
#include "server/grpc/reflection.h"
#include "server/limits.h"

namespace grpc::experimental {
class ExternalConnectionAcceptor;
}

namespace lowdim::server {

struct Listener {
  std::unique_ptr<ReflectionV1> reflection;
  std::unique_ptr<grpc::Server> server;
  std::shared_ptr<grpc::experimental::ExternalConnectionAcceptor> entrance;
  std::unique_ptr<Acceptor> acceptor;
  std::string address;  // It has the port that was actually bound.

  // Begins to accept connections. The arguments are as in Acceptor::Hooks.
  void Open(int descriptors, std::function<void(bool is_full)> on_change);
};

// With `has_replicas`, a connection is renewed now and then, so that its client finds new ones.
StatusOr<Listener> ListenForApi(const std::string& address,
                                const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                grpc::Service& service, const Limits& limits, bool has_replicas);

// Serves health checks in plain text, for probes that cannot speak TLS.
StatusOr<Listener> ListenForHealth(const std::string& address);

}  // namespace lowdim::server
