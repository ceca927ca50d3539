#pragma once

#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"

namespace lowdim {

struct ColumnRanges {
  std::vector<float> low;
  std::vector<float> high;
};

// Needs at least one row.
StatusOr<ColumnRanges> FindColumnRanges(MatrixView<float> rows, const Context& context);

}  // namespace lowdim
