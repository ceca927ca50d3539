#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace lowdim::server {

// A Unix socket whose name follows this is no file.
inline constexpr std::string_view kAbstractSocket = "unix-abstract:";

// Refuses what is neither HOST:PORT nor unix:PATH.
Status CheckAddress(const char* flag, const std::string& address);

bool IsUnixSocket(const std::string& address);
bool IsLoopback(const std::string& host);

// Returns whether no other machine can reach the address.
bool IsLocal(const std::string& address);

// Returns whether the address is a unix:PATH where a program listens.
bool IsLiveSocket(const std::string& address);

Status CannotListen(const std::string& address,
                    std::string_view reason = "another program may be using it");

// Returns the address with the port that was really bound, which differs if it asked for port 0.
std::string WithPort(const std::string& address, int port);

}  // namespace lowdim::server
