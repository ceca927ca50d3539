#include "server/address.h"

#include "tests/support/status.h"

namespace lowdim::server {
namespace {

TEST(ListenAddress, IsLocalOnlyIfNoOtherMachineCanReachIt) {
  for (const char* address :
       {"127.0.0.1:50051", "127.9.9.9:0", "localhost:1", "[::1]:80", "unix:/a"}) {
    EXPECT_EQ(CheckAddress("--listen", address), OkStatus()) << address;
    EXPECT_TRUE(IsLocal(address)) << address;
  }
  for (const char* address : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "127.0.0.1.example:1"}) {
    EXPECT_EQ(CheckAddress("--listen", address), OkStatus()) << address;
    EXPECT_FALSE(IsLocal(address)) << address;
  }
  for (const char* address : {"", "50051", ":50051", "127.0.0.1", "127.0.0.1:70000"}) {
    EXPECT_THAT(CheckAddress("--listen", address), test::IsInvalid("HOST:PORT")) << address;
  }
}

}  // namespace
}  // namespace lowdim::server
