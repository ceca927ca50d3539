#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/base/status.h"

struct ssl_ctx_st;

namespace grpc {
class ServerCredentials;
}

namespace lowdim::server {

// Paths of PEM files.
struct TlsOptions {
  std::optional<std::string> certificate;
  std::optional<std::string> key;
  std::optional<std::string> client_ca;  // Each client then needs a certificate that it signed.
};

// Returns plain-text credentials if no file is named. gRPC would report a bad file only as a port
// that it cannot bind, so they are checked here.
StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(const TlsOptions& options);

// Returns the same for HTTP, or null if no file is named. The files must have passed
// CredentialsFor.
StatusOr<std::shared_ptr<ssl_ctx_st>> TlsContextFor(const TlsOptions& options);

}  // namespace lowdim::server
