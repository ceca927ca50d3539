#pragma once

#include <span>

#include "core/base/feature_rows.h"

namespace lowdim {

// Returns the matrix with gram[i][j] = (rows[i] - query) . (rows[j] - query) for j < i. The
// diagonal is left to the caller.
//
// This is for dozens of rows, so unlike weights.h it sums in single precision, and is good to
// about a millionth of the rows' lengths. `reach` is the distance to the farthest row, and must be
// above 0.
Matrix<double> NeighborGram(const FeatureRow& query, std::span<const FeatureRow> rows,
                            double reach);

}  // namespace lowdim
