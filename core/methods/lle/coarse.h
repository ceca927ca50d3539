#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/context.h"
#include "core/base/feature_rows.h"
#include "core/base/memory_budget.h"
#include "core/neighbors/neighbor_index.h"

namespace lowdim {

// Uses standard LLE on a seeded sample to learn about an eigenproblem that is too large to attempt
// blindly. `members` are the rows of one piece, which is a connected component of the neighbour
// graph.
class CoarseModel {
 public:
  CoarseModel(const NeighborIndex& index, size_t neighbors, double regularization, uint64_t seed)
      : rows_(index.rows()), neighbors_(neighbors), regularization_(regularization), seed_(seed) {}

  // Returns whether a sample of so many members is large enough to stand for them.
  bool CanSample(size_t members, size_t dim) const;

  // Predicts the number of entries in a factor of A = I - W. They grow as a power of the rows, from
  // about 1.1 on a thin manifold to 2 on noise, and the factors of two samples give that power.
  StatusOr<double> PredictFactorEntries(std::span<const RowId> members,
                                        const Context& context) const;

  // Fits a map to the sample, and places every member in it as a new input.
  StatusOr<Matrix<double>> Place(std::span<const RowId> members, size_t dim, MemoryBudget memory,
                                 const Context& context) const;

 private:
  struct Sample;

  StatusOr<Sample> Draw(std::span<const RowId> members, size_t count, const Context& context) const;
  StatusOr<double> FactorEntries(std::span<const RowId> members, size_t count,
                                 const Context& context) const;

  FeatureRows rows_;
  size_t neighbors_;
  double regularization_;
  uint64_t seed_;
};

}  // namespace lowdim
