#pragma once

#include <cstdint>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/row_lists.h"

namespace lowdim {

// The layout takes time quadratic in the number of pieces.
inline constexpr size_t kMaxPieces = 20000;

// Moves pieces that were each embedded alone, around the origin, into one map.
//
// Each piece is scaled to the size that it has among the rows. It is then aimed at its centroid,
// projected on the centroids' principal axes. Empty space is shrunk away, and a piece that would
// touch a larger one moves outward until it is clear. Last, the whole gets mean 0 and a mean
// variance of 1; whitening it would stretch some pieces' shapes without bound.
Status LayOutPieces(MatrixView<float> rows, const RowLists& pieces, uint64_t seed,
                    Matrix<double>& coordinates, const Context& context);

}  // namespace lowdim
