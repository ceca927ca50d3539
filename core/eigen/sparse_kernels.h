// Products of a sparse matrix with many vectors, which are held row by row so that each entry
// fills SIMD lanes. Each call computes rows [begin, end).
#pragma once

#include <cstddef>
#include <vector>

#include "core/base/matrix.h"
#include "core/eigen/sparse_matrix.h"

namespace lowdim {

// product = A x.
void MultiplyRows(const SparseMatrix& a, size_t begin, size_t end, MatrixView<double> x,
                  double* product);

// The rest is for chebyshev.h. A row of its blocks is one cache line.
inline constexpr size_t kBlockColumns = 16;

struct SparseFloats {
  RowLists columns;
  std::vector<float> values;
};

// product = A x.
void MultiplyBlock(const SparseFloats& a, size_t begin, size_t end, const float* x, float* product);

struct ChebyshevStep {
  float keep;
  float gain;
  float* r;
  float* d;
  float* x;
};

// r -= A t, d = keep d + gain r, x += d.
void TakeChebyshevStep(const SparseFloats& a, size_t begin, size_t end, const float* t,
                       const ChebyshevStep& step);

}  // namespace lowdim
