#include "server/address.h"

#include "tests/support/status.h"

namespace lowdim::server {
namespace {

TEST(ListenAddress, MustBeLoopbackUnlessInsecure) {
  for (const char* address :
       {"127.0.0.1:50051", "127.9.9.9:0", "localhost:1", "[::1]:80", "unix:/a"}) {
    EXPECT_EQ(CheckListenAddress(address, false), OkStatus()) << address;
  }
  for (const char* address : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "127.0.0.1.example:1"}) {
    EXPECT_THAT(CheckListenAddress(address, false), test::IsInvalid("--insecure")) << address;
    EXPECT_EQ(CheckListenAddress(address, true), OkStatus()) << address;
  }
  for (const char* address : {"", "50051", ":50051", "127.0.0.1", "127.0.0.1:70000"}) {
    EXPECT_THAT(CheckListenAddress(address, true), test::IsInvalid("HOST:PORT")) << address;
  }
}

}  // namespace
}  // namespace lowdim::server
