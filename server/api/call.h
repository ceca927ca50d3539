// What every call goes through, between gRPC and a handler.
#pragma once

#include <grpcpp/server_context.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <string_view>

#include "core/base/context.h"
#include "server/limits.h"

namespace lowdim::server {

// Lets a limited number of calls run at once. Thread-safe.
class CallGate {
 public:
  explicit CallGate(const Limit& limit) : limit_(limit) {}

  // Admits the call or refuses it, runs `handler`, and logs and converts what it returns or throws.
  grpc::Status Run(std::string_view method, const std::function<Status()>& handler);

 private:
  const Limit& limit_;
  std::atomic<size_t> in_flight_ = 0;
};

// Fails once the caller has gone or its deadline has passed. Make it on the handler's thread.
Context::StopCheck StopCheckFor(const grpc::ServerContext& context);

}  // namespace lowdim::server
