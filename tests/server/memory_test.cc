#include <gtest/gtest.h>

#include <fstream>

#include "server/memory/process.h"
#include "tests/support/temp_folder.h"

namespace lowdim::server {
namespace {

uint64_t AllowedWith(const std::vector<std::pair<std::string, std::string>>& files) {
  const test::TempFolder root;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root.path() / path).parent_path());
    std::ofstream(root.path() / path) << text;
  }
  return AllowedBytes(root.path());
}

TEST(AllowedBytes, IsTheLeastLimitOfTheGroupsAboveTheProcess) {
  const uint64_t machine = AllowedWith({});
  const std::string groups = "proc/self/cgroup";
  EXPECT_GT(machine, ResidentBytes());
  EXPECT_EQ(AllowedWith({{groups, "0::/\n"}, {"sys/fs/cgroup/memory.max", "max\n"}}), machine);
  EXPECT_EQ(AllowedWith({{groups, "0::/\n"}, {"sys/fs/cgroup/memory.max", "5000\n"}}), 5000);
  EXPECT_EQ(AllowedWith({{groups, "0::/a/b\n"},
                         {"sys/fs/cgroup/a/memory.max", "3000\n"},
                         {"sys/fs/cgroup/a/b/memory.max", "4000\n"},
                         {"sys/fs/cgroup/c/memory.max", "1000\n"}}),
            3000);
  EXPECT_EQ(AllowedWith({{groups, "5:cpu:/other\n4:memory:/docker/x\n"},
                         {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n"}}),
            2000);
}

}  // namespace
}  // namespace lowdim::server
