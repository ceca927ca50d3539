#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace lowdim {

// The instruction sets that the kernels can use on this CPU, the best first and scalar code last.
std::vector<std::string> InstructionSets();

// Rules out those that are better than this one. For the start of a program: distances from before
// and after may differ in their last bits. OpenBLAS makes its own choice.
Status UseInstructionSet(std::string_view name);

}  // namespace lowdim
