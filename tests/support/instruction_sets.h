#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace lowdim::test {

// Runs `check` on every instruction set that this CPU has.
template <typename Check>
void ForEachInstructionSet(const Check& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace lowdim::test
