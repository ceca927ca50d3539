#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/store/sql/database.h"

namespace lowdim::server {

// The schema `lowdim` of a database that several processes share. One that stalls for `stall_limit`
// within a write loses that write, so that it holds up the others no longer. It connects on use.
std::unique_ptr<Database> OpenPostgres(std::string address, std::chrono::milliseconds stall_limit);

}  // namespace lowdim::server
