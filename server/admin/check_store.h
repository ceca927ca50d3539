#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/store/store.h"

namespace lowdim::server {

struct StoreReport {
  uint64_t models = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
  std::vector<std::string> damage;  // A line for each fault, with its model and what to do.
};

// Reads every file that is in use, every entry of the logs and every description. It holds little
// at a time, so it can run beside a server. It fails only if it cannot tell.
StatusOr<StoreReport> CheckStore(const Store& store);

}  // namespace lowdim::server
