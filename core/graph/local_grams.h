#pragma once

#include <cstddef>

#include "core/base/context.h"
#include "core/neighbors/neighbor.h"
#include "core/neighbors/weights.h"

namespace lowdim {

// Holds the matrix G of weights.h for each row and its k nearest. The G of fewer neighbours is its
// top left corner, so fits of any smaller k and any regularization share it. It is immutable.
class LocalGrams {
 public:
  static size_t Bytes(size_t rows, size_t k) { return rows * k * (k + 1) / 2 * sizeof(double); }

  static StatusOr<LocalGrams> Find(FeatureRows rows, MatrixView<Neighbor> graph,
                                   const Context& context);

  // Fits the weights of the row's first `count` neighbours, where `count` <= k.
  LocalFit FitWeights(size_t row, size_t count, double regularization) const;

 private:
  Matrix<double> triangles_;  // Each row holds the lower triangle of one G, packed row by row.
};

}  // namespace lowdim
