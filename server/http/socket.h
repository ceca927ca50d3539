#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"

struct ssl_ctx_st;
struct ssl_st;

namespace lowdim::server {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline InSeconds(uint64_t seconds) {
  return std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
}

// An accepted connection, in plain text or TLS. A wait ends with DEADLINE_EXCEEDED at its deadline,
// and with CANCELLED if the connection breaks. Only Interrupt may be called from another thread.
class Socket {
 public:
  // It owns the descriptor, which must not block. `tls` may be null.
  Socket(int descriptor, ssl_ctx_st* tls);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Returns how many bytes came, which is never 0.
  StatusOr<size_t> Receive(std::span<char> bytes, Deadline deadline);
  Status Send(std::string_view bytes, Deadline deadline);

  // Closing with unread input would reset the connection, and the peer could lose the last reply.
  // So this ends our side, and drops what arrives until the peer ends its own.
  void Linger(Deadline deadline);
  // Makes the close a reset, so that a reply which was cut short cannot pass for a whole one.
  void Abort() const;
  // Ends every wait, now and later.
  void Interrupt() const;

  bool has_peer_gone() const;
  bool is_secure() const { return uses_tls_; }
  std::string peer() const;

 private:
  // Returns OK if the read or write that gave this result is worth another try.
  Status AwaitRetry(int result, int event, Deadline deadline) const;

  const int descriptor_;
  const bool uses_tls_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace lowdim::server
