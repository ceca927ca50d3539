#include "server/limits.h"

#include <unistd.h>

namespace lowdim::server {

uint64_t DefaultMemoryLimit() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2; }

}  // namespace lowdim::server
