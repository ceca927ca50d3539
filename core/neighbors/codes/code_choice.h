#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/base/context.h"
#include "core/base/feature_rows.h"
#include "core/base/memory_budget.h"
#include "core/neighbors/codes/codebook.h"

namespace lowdim {

// Returns the rows in the shortest of a few kinds of code that tells neighbours apart, judged by
// the exact neighbours of some sampled rows. It returns nothing for sparse or short rows, and where
// no code would do: if a wild row sets the steps, say, or many rows lie closer together than a
// step.
StatusOr<std::optional<CodedRows>> EncodeIfGuiding(FeatureRows rows, uint64_t seed,
                                                   const Context& context, MemoryBudget memory);

}  // namespace lowdim
