#pragma once

#include <functional>
#include <span>

#include "core/base/context.h"
#include "core/base/feature_rows.h"

namespace lowdim {

using TakeLinks = std::function<void(RowId row, size_t level, std::span<const RowId> links)>;

// Has hnswlib link the rows of `seeds`, one after the other and by exact distances. `levels` has
// the top level of every row. A row gets up to `degree` links on each level, and twice as many on
// level 0.
Status LinkSeeds(FeatureRows rows, std::span<const RowId> seeds, std::span<const uint8_t> levels,
                 size_t degree, const TakeLinks& take, const Context& context);

}  // namespace lowdim
