#include "server/http/socket.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "server/errors.h"

namespace lowdim::server {
namespace {

constexpr size_t kMostBytesAtOnce = 1 << 20;

Status TimedOut() { return absl::DeadlineExceededError("the caller was idle"); }

}  // namespace

Socket::Socket(int descriptor, ssl_ctx_st* tls)
    : descriptor_(descriptor),
      uses_tls_(tls != nullptr),
      tls_(uses_tls_ ? SSL_new(tls) : nullptr, SSL_free) {
  if (tls_ != nullptr && SSL_set_fd(tls_.get(), descriptor) == 1) {
    SSL_set_accept_state(tls_.get());  // The first read shakes hands.
  } else if (uses_tls_) {
    tls_.reset();
    Abort();
    Interrupt();
  }
}

Socket::~Socket() { close(descriptor_); }

StatusOr<size_t> Socket::Receive(std::span<char> bytes, Deadline deadline) {
  if (uses_tls_ && tls_ == nullptr) return CallerHasGone();
  const int most = static_cast<int>(std::min(bytes.size(), kMostBytesAtOnce));
  while (true) {
    if (uses_tls_) ERR_clear_error();
    const int got = uses_tls_ ? SSL_read(tls_.get(), bytes.data(), most)
                              : static_cast<int>(recv(descriptor_, bytes.data(), most, 0));
    if (got > 0) return got;
    LOWDIM_RETURN_IF_ERROR(AwaitRetry(got, POLLIN, deadline));
  }
}

Status Socket::Send(std::string_view bytes, Deadline deadline) {
  if (uses_tls_ && tls_ == nullptr) return CallerHasGone();
  while (!bytes.empty()) {
    const int most = static_cast<int>(std::min(bytes.size(), kMostBytesAtOnce));
    if (uses_tls_) ERR_clear_error();
    const int sent = uses_tls_
                         ? SSL_write(tls_.get(), bytes.data(), most)
                         : static_cast<int>(send(descriptor_, bytes.data(), most, MSG_NOSIGNAL));
    if (sent > 0) {
      bytes.remove_prefix(sent);
    } else {
      LOWDIM_RETURN_IF_ERROR(AwaitRetry(sent, POLLOUT, deadline));
    }
  }
  return OkStatus();
}

Status Socket::AwaitRetry(int result, int event, Deadline deadline) const {
  if (uses_tls_) {
    const int cause = SSL_get_error(tls_.get(), result);
    if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) return CallerHasGone();
    event = cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
  } else if (result == 0 || (errno != EAGAIN && errno != EINTR)) {
    return CallerHasGone();
  }
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  pollfd watched = {descriptor_, static_cast<int16_t>(event)};
  if (left.count() <= 0 || poll(&watched, 1, static_cast<int>(left.count())) == 0)
    return TimedOut();
  return OkStatus();
}

void Socket::Linger(Deadline deadline) {
  if (tls_ != nullptr && SSL_is_init_finished(tls_.get()) == 1) SSL_shutdown(tls_.get());
  shutdown(descriptor_, SHUT_WR);
  std::array<char, 65536> dropped = {};
  pollfd watched = {descriptor_, POLLIN};
  constexpr int kQuietMs = 1000;
  while (std::chrono::steady_clock::now() < deadline && poll(&watched, 1, kQuietMs) > 0 &&
         recv(descriptor_, dropped.data(), dropped.size(), 0) > 0) {
  }
}

void Socket::Abort() const {
  const linger none = {.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &none, sizeof(none));
}

void Socket::Interrupt() const { shutdown(descriptor_, SHUT_RDWR); }

bool Socket::has_peer_gone() const {
  pollfd watched = {descriptor_, POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

std::string Socket::peer() const {
  sockaddr_storage address = {};
  socklen_t size = sizeof(address);
  auto* name = reinterpret_cast<sockaddr*>(&address);
  std::array<char, NI_MAXHOST> host = {};
  std::array<char, NI_MAXSERV> port = {};
  if (getpeername(descriptor_, name, &size) != 0 || name->sa_family == AF_UNIX ||
      getnameinfo(name, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return "http";
  }
  return fmt::format("http:{}:{}", host.data(), port.data());
}

}  // namespace lowdim::server
