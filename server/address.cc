#include "server/address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>

namespace lowdim::server {

bool IsUnixSocket(const std::string& address) {
  return address.starts_with("unix:") || address.starts_with(kAbstractSocket);
}

// Other names do not count: what they resolve to can change between this check and the bind.
bool IsLoopback(const std::string& host) {
  if (host == "localhost" || host == "[::1]") return true;
  in_addr ipv4 = {};
  return inet_pton(AF_INET, host.c_str(), &ipv4) == 1 && ntohl(ipv4.s_addr) >> 24 == 127;
}

Status CheckAddress(const char* flag, const std::string& address) {
  if (IsUnixSocket(address)) return OkStatus();
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return InvalidArgument("{} is {}; it must be HOST:PORT or unix:PATH", flag, Quoted(address));
  }
  return OkStatus();
}

bool IsLocal(const std::string& address) {
  return IsUnixSocket(address) || IsLoopback(address.substr(0, address.rfind(':')));
}

bool IsLiveSocket(const std::string& address) {
  if (!address.starts_with("unix:")) return false;
  sockaddr_un name = {.sun_family = AF_UNIX};
  address.copy(name.sun_path, sizeof(name.sun_path) - 1, address.find(':') + 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool answers = connect(probe, reinterpret_cast<const sockaddr*>(&name), sizeof(name)) == 0;
  close(probe);
  return answers;
}

Status CannotListen(const std::string& address, std::string_view reason) {
  return Error(StatusCode::kUnavailable, "cannot listen on {}: {}", address, reason);
}

std::string WithPort(const std::string& address, int port) {
  if (IsUnixSocket(address)) return address;
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

}  // namespace lowdim::server
