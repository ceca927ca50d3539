#include "server/address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include <cstdint>

namespace lowdim::server {
namespace {

bool IsUnixSocket(const std::string& address) { return address.starts_with("unix:"); }

// Other names do not count: what they resolve to can change between this check and the bind.
bool IsLoopback(const std::string& host) {
  if (host == "localhost" || host == "[::1]") return true;
  in_addr ipv4 = {};
  return inet_pton(AF_INET, host.c_str(), &ipv4) == 1 && ntohl(ipv4.s_addr) >> 24 == 127;
}

}  // namespace

Status CheckListenAddress(const std::string& address, bool insecure) {
  if (IsUnixSocket(address)) return OkStatus();
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return InvalidArgument("--listen is {}; it must be HOST:PORT or unix:PATH", Quoted(address));
  }
  if (!insecure && !IsLoopback(address.substr(0, colon))) {
    return InvalidArgument(
        "--listen {} is not a loopback address, and the server has no authentication; pass "
        "--insecure if everyone who can reach it may read and delete every model",
        Quoted(address));
  }
  return OkStatus();
}

std::string WithPort(const std::string& address, int port) {
  if (IsUnixSocket(address)) return address;
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

}  // namespace lowdim::server
