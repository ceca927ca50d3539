#pragma once

#include <string>

#include "core/base/status.h"

namespace lowdim::server {

// Refuses a malformed address and, unless `insecure`, one that other machines could reach.
Status CheckListenAddress(const std::string& address, bool insecure);

// The address with the port that was really bound, which differs if it asked for port 0.
std::string WithPort(const std::string& address, int port);

}  // namespace lowdim::server
