#pragma once

#include <cstdint>
#include <vector>

#include "core/base/matrix.h"
#include "core/base/status.h"

namespace lowdim {

// The orthonormal axes that short codes measure rows along, about their mean.
struct CodeAxes {
  std::vector<float> center;
  Matrix<float> directions;  // It has a row for each axis, or none if the axes are the columns.
  std::vector<float> deviations;
};

// Both kinds are learnt from a seeded sample of the rows.
CodeAxes ColumnAxes(MatrixView<float> rows, uint64_t seed);
// Returns up to a few hundred leading principal axes, roughly, the widest first.
StatusOr<CodeAxes> PrincipalAxes(MatrixView<float> rows, uint64_t seed);

// Returns the memory that either of them works in.
size_t BytesToFindAxes(MatrixView<float> rows);

}  // namespace lowdim
