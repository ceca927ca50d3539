// The inner loops of forward and back substitution, chosen at run time. A BLAS would spend most of
// its time copying the factor into its own layout, since there are only a few right-hand sides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/matrix.h"

namespace lowdim {

// X has this many columns, and is stored row by row.
inline constexpr size_t kSides = 8;

// The part of a factor that a panel has on one side of the diagonal, or that part transposed, as
//
//     [ T ]   T is the triangle of a square block, for the panel's own rows of X.
//     [ B ]   B has a row for each row of X in `border`.
//
// Both are stored column by column.
template <typename T>
struct Trapezoid {
  size_t width;
  const T* square;
  size_t square_stride;
  // This is true if the square holds U1, which has a diagonal. Otherwise it holds L1, whose
  // diagonal is all ones. So T is U1' or L1.
  bool is_upper;
  std::span<const RowId> border;
  const T* below;
  size_t below_stride;
};

// With X1 for the rows from `first` on, and X2 for those of the border, these compute
//
//     forward:   X1 = T^-1 X1, and then X2 -= B X1;
//     backward:  X1 = T'^-1 (X1 - B' X2).
void SubstituteForward(const Trapezoid<float>& part, size_t first, float* x);
void SubstituteForward(const Trapezoid<double>& part, size_t first, double* x);
void SubstituteBackward(const Trapezoid<float>& part, size_t first, float* x);
void SubstituteBackward(const Trapezoid<double>& part, size_t first, double* x);

}  // namespace lowdim
