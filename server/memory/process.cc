#include "server/memory/process.h"

#include <absl/strings/str_split.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace lowdim::server {

uint64_t ResidentBytes() {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

uint64_t AllowedBytes(const std::filesystem::path& root) {
  uint64_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3 || !(fields[1].empty() || fields[1] == "memory")) continue;
    const char* const name = fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
    // A container may see its own group at the top, under whatever path it is told.
    for (auto group = std::filesystem::path(fields[2]).relative_path();;
         group = group.parent_path()) {
      uint64_t limit = 0;  // The word "max" does not parse.
      if (std::ifstream(root / "sys/fs/cgroup" / fields[1] / group / name) >> limit)
        least = std::min(least, limit);
      if (group.empty()) break;
    }
  }
  return least;
}

void ReturnFreeMemory() { malloc_trim(0); }

}  // namespace lowdim::server
