#include "core/base/simd.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <hwy/targets.h>

namespace lowdim {
namespace {

std::string NameOf(int64_t target) {
  return target == HWY_EMU128 ? "scalar" : absl::AsciiStrToLower(hwy::TargetName(target));
}

}  // namespace

std::vector<std::string> InstructionSets() {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) names.push_back(NameOf(target));
  // Asking for the targets may choose one past the limit. The next kernel call now chooses again.
  hwy::GetChosenTarget().DeInit();
  return names;
}

Status UseInstructionSet(std::string_view name) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (NameOf(target) != absl::AsciiStrToLower(std::string(name))) continue;
    hwy::DisableTargets(target - 1);  // Better targets have lower bits.
    return OkStatus();
  }
  return InvalidArgument("this CPU has no instruction set {}; it has {}", Quoted(name),
                         fmt::join(InstructionSets(), ", "));
}

}  // namespace lowdim
