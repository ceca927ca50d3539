// The one way in for a call, whatever its transport. The gate authenticates the caller, limits the
// calls in flight, parses and authorises each request, and counts and logs the outcome.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/api/rpcs.h"
#include "server/monitoring/metrics.h"
#include "server/security/tokens.h"

namespace lowdim::server {

// What a transport knows of a call before it has read a request.
struct Caller {
  std::string_view authorization;
  std::string_view request_id;  // The caller or its proxy may have chosen one.
  std::function<std::string()> peer;
  Context::StopCheck check_stop;
  // If this is set, it receives the start of the request once the caller is known. That is before
  // the call takes a place, so that a caller who stalls holds none.
  std::function<Status(Reservation&)> receive = nullptr;
};

// A record, a string or any other part of a parsed message takes about this much memory.
inline constexpr size_t kBytesPerPart = 96;

// One message as it arrived. Its bytes are joined only once its size has been allowed.
struct RawMessage {
  size_t size;
  std::function<std::string_view()> bytes;
};

// What a call holds. The transport keeps it until the reply has been sent.
struct Admission {
  std::string request_id;
  // A place is one unit of the limit on calls. The call is in flight until this is reset.
  std::unique_ptr<size_t, std::function<void(size_t*)>> place;
  std::optional<Reservation> memory;

  // Gives back what sending this reply does not need. Returns its size, or 0 for a small one.
  size_t KeepOnly(const google::protobuf::Message& reply);
};

// The gate is thread-safe.
class Gate {
 public:
  Gate(const Backend& backend, const Tokens& tokens, Metrics& metrics);

  const Backend& backend() const { return backend_; }

  // Admits the call or refuses it, and runs `handler`. An error comes back with its typed details.
  Status Run(const Rpc& rpc, const Caller& caller, Admission& admission,
             const std::function<Status(const Call&)>& handler);

  // Checks that the caller's token covers the model or the job that a message of the call names.
  Status Authorize(const google::protobuf::Message& request, const Access& access) const;

  // Parses a message from its binary form within the limits, and authorises it.
  Status Accept(const RawMessage& raw, const Access& access, Reservation& memory,
                google::protobuf::Message& request) const;

 private:
  struct InFlight {
    size_t all = 0;
    std::map<std::string, size_t> by_token;
  };

  Status Admit(const Rpc& rpc, const Caller& caller, Admission& admission,
               const std::function<Status(const Call&)>& handler);
  Status TakePlace(const Rpc& rpc, const Access& access, Admission& admission);

  const Backend backend_;
  const Tokens& tokens_;
  Metrics& metrics_;
  std::vector<Metrics::Rpc> series_;  // They are in the order of the service's methods.
  std::mutex mutex_;                  // Guards the two counts.
  InFlight short_calls_;
  // Streams and waits have their own limit, so that they cannot shut out the other calls.
  InFlight long_calls_;
};

}  // namespace lowdim::server
