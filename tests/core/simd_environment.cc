// Runs the tests with the instruction set that LOWDIM_SIMD names, as the server would.
#include <gtest/gtest.h>

#include <cstdlib>

#include "core/base/simd.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

class SimdEnvironment : public testing::Environment {
  void SetUp() override {
    const char* name = std::getenv("LOWDIM_SIMD");
    if (name == nullptr) return;
    Must(UseInstructionSet(name));
    ASSERT_EQ(InstructionSets().front(), name);
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): as GoogleTest registers its tests.
[[maybe_unused]] const auto* const kSimd = testing::AddGlobalTestEnvironment(new SimdEnvironment);

}  // namespace
}  // namespace lowdim::test
