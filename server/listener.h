// The gRPC servers behind the addresses. Each answers health checks and reflection with no token.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>

#include <memory>
#include <string>

#include "server/limits.h"

namespace lowdim::server {

struct Listener {
  std::unique_ptr<grpc::Server> server;
  std::string address;  // With the port that was bound.
};

StatusOr<Listener> ListenForApi(const std::string& address,
                                const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                grpc::Service& service, const Limits& limits);
// In plain text, for probes that cannot speak TLS.
StatusOr<Listener> ListenForHealth(const std::string& address);

}  // namespace lowdim::server
