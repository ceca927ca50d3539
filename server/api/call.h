// What every call goes through, between gRPC and a handler.
#pragma once

#include <grpcpp/server_context.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/base/context.h"
#include "server/limits.h"
#include "server/monitoring/metrics.h"
#include "server/security/tokens.h"

namespace lowdim::server {

enum class Effect : uint8_t { kReads, kWrites };

struct Rpc {
  Effect effect;
  Metrics::Rpc metrics;
};

// Lets in the calls that have a fitting token, a limited number at once. Thread-safe.
class CallGate {
 public:
  using Handler = std::function<Status(const Access&)>;

  CallGate(const Limit& limit, const Tokens& tokens, Metrics& metrics)
      : limit_(limit), tokens_(tokens), metrics_(metrics) {}

  // Admits the call or refuses it, runs `handler`, and counts, logs and converts what it returns
  // or throws.
  grpc::Status Run(const Rpc& rpc, grpc::ServerContext& context, const Handler& handler);

 private:
  Status Admit(const Rpc& rpc, const grpc::ServerContext& context, const Handler& handler);

  const Limit& limit_;
  const Tokens& tokens_;
  Metrics& metrics_;
  std::atomic<size_t> in_flight_ = 0;
};

// Fails once the caller has gone or its deadline has passed. Make it on the handler's thread.
Context::StopCheck StopCheckFor(const grpc::ServerContext& context);

}  // namespace lowdim::server
