#include "server/acceptor.h"

#include <absl/strings/strip.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <span>

#include "server/address.h"

namespace lowdim::server {
namespace {

void SetOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof(value));
}

// Returns -1 and sets errno if it fails.
int ListenAt(const sockaddr* name, socklen_t size) {
  const int listener = socket(name->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0) return -1;
  if (name->sa_family == AF_INET6) SetOption(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (name->sa_family != AF_UNIX) {
    SetOption(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    SetOption(listener, IPPROTO_TCP, TCP_NODELAY, 1);  // Its connections inherit this.
  }
  if (bind(listener, name, size) == 0 && listen(listener, INT16_MAX) == 0) return listener;
  const int error = errno;
  close(listener);
  errno = error;
  return -1;
}

// The port lies at the same place in the addresses of both families.
in_port_t& PortIn(sockaddr* name) { return reinterpret_cast<sockaddr_in*>(name)->sin_port; }

Status ErrorOf(int number) {
  return absl::UnavailableError(std::generic_category().message(number));
}

}  // namespace

int RaiseDescriptorLimit() {
  constexpr rlim_t kMost = 1 << 20;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::max(limit.rlim_cur, std::min(limit.rlim_max, kMost)), limit.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<int>(std::min(limit.rlim_cur, kMost));
}

StatusOr<std::unique_ptr<Acceptor>> Acceptor::Bind(const std::string& address) {
  if (IsLiveSocket(address)) return CannotListen(address, "another program is using it");
  std::unique_ptr<Acceptor> acceptor(new Acceptor);
  acceptor->stop_ = eventfd(0, EFD_CLOEXEC);
  if (acceptor->stop_ < 0) return CannotListen(address, Message(ErrorOf(errno)));
  const size_t colon = address.rfind(':');
  const Status status =
      IsUnixSocket(address)
          ? acceptor->BindUnix(address.substr(address.find(':') + 1),
                               address.starts_with(kAbstractSocket))
          : acceptor->BindHost(address.substr(0, colon), address.substr(colon + 1));
  if (!status.ok()) return CannotListen(address, Message(status));
  return acceptor;
}

Acceptor::~Acceptor() {
  if (thread_.joinable()) {
    eventfd_write(stop_, 1);
    thread_.join();
  }
  if (!path_.empty()) unlink(path_.c_str());
  for (const int listener : listeners_) close(listener);
  if (stop_ >= 0) close(stop_);
}

Status Acceptor::BindUnix(const std::string& path, bool is_abstract) {
  sockaddr_un name = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof(name.sun_path)) return ErrorOf(ENAMETOOLONG);
  // An abstract name follows a zero byte, and a path ends with one.
  path.copy(name.sun_path + (is_abstract ? 1 : 0), path.size());
  // A server that was killed leaves its socket behind.
  if (std::error_code ignored; !is_abstract && std::filesystem::is_socket(path, ignored))
    unlink(path.c_str());
  const int listener = ListenAt(reinterpret_cast<const sockaddr*>(&name),
                                offsetof(sockaddr_un, sun_path) + path.size() + 1);
  if (listener < 0) return ErrorOf(errno);
  listeners_.push_back(listener);
  if (!is_abstract) path_ = path;
  return OkStatus();
}

Status Acceptor::BindHost(const std::string& host, const std::string& port) {
  const std::string name(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  // Either wildcard means both families, where there are both.
  if (name == "0.0.0.0" || name == "::")
    return BindNamed("::", port).ok() ? OkStatus() : BindNamed("0.0.0.0", port);
  return BindNamed(name, port);
}

// A name may stand for several addresses, of which the machine need not have all.
Status Acceptor::BindNamed(const std::string& name, const std::string& port) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(name.c_str(), port.c_str(), &hints, &found); error != 0)
    return absl::UnavailableError(gai_strerror(error));
  const std::shared_ptr<addrinfo> owner(found, freeaddrinfo);
  std::set<std::string> tried;
  int error = 0;
  for (addrinfo* one = found; one != nullptr && error != EADDRINUSE; one = one->ai_next) {
    if (!tried.emplace(reinterpret_cast<const char*>(one->ai_addr), one->ai_addrlen).second)
      continue;
    if (port_ != 0) PortIn(one->ai_addr) = htons(port_);
    const int listener = ListenAt(one->ai_addr, one->ai_addrlen);
    error = listener < 0 ? errno : 0;
    if (listener < 0) continue;
    listeners_.push_back(listener);
    getsockname(listener, one->ai_addr, &one->ai_addrlen);
    port_ = ntohs(PortIn(one->ai_addr));
  }
  return listeners_.empty() || error == EADDRINUSE ? ErrorOf(error) : OkStatus();
}

void Acceptor::Start(Hooks hooks) {
  hooks_ = std::move(hooks);
  thread_ = std::thread([this] { Loop(); });
}

void Acceptor::Loop() {
  // Connections that are closing free their descriptors within this time.
  constexpr int kGraceMs = 50;
  std::vector<pollfd> watched = {{stop_, POLLIN}};
  for (const int listener : listeners_) watched.push_back({listener, POLLIN});
  for (bool was_full = false; watched[0].revents == 0;) {
    if (!HasRoom()) poll(watched.data(), 1, kGraceMs);
    const bool is_full = !HasRoom();
    if (std::exchange(was_full, is_full) != is_full) {
      if (is_full)
        spdlog::warn("new connections are refused, since all {} descriptors for them are in use",
                     hooks_.descriptors);
      hooks_.on_change(is_full);
    }
    if (poll(watched.data(), watched.size(), is_full ? 0 : -1) <= 0) continue;
    for (const pollfd& one : std::span(watched).subspan(1)) {
      if (one.revents != 0) AcceptFrom(one.fd, is_full);
    }
  }
}

// The system hands out the lowest free descriptor, so a high one means that all below are in use.
bool Acceptor::HasRoom() const {
  const int lowest = fcntl(stop_, F_DUPFD_CLOEXEC, 0);
  if (lowest >= 0) close(lowest);
  return lowest >= 0 && lowest < hooks_.descriptors;
}

void Acceptor::AcceptFrom(int listener, bool is_full) const {
  constexpr int kMostAtOnce = 4096;
  for (int count = 0; count < kMostAtOnce && (is_full || HasRoom()); ++count) {
    const int connection = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0) {
      // The system itself may be short of something, and the listener then stays ready.
      if (errno != EAGAIN && errno != ECONNABORTED)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return;
    }
    if (is_full && connection >= hooks_.descriptors) {
      close(connection);
    } else {
      hooks_.take(listener, connection);
    }
  }
}

}  // namespace lowdim::server
