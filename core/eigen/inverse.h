// Ways to apply the inverse of M = A'A, where A is sparse and A 1 = 0.
#pragma once

#include <cstddef>
#include <memory>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/memory_budget.h"
#include "core/eigen/sparse_matrix.h"

namespace lowdim {

struct FactorPlan;

class Inverse {
 public:
  virtual ~Inverse() = default;

  // Replaces V, whose columns have mean 0, by about M^+ V plus any constant columns.
  virtual Status Apply(Matrix<double>& v, const Context& context) const = 0;
  virtual size_t factor_bytes() const = 0;
};

// Returns the exact pseudo-inverse, from a factor of a square A. A has about a sixth of the entries
// of M and the square root of its condition number.
//
// Let the null space of A be the constant vector alone, and that of A' be p, of length 1. For any
// j with p_j != 0, B = A + e_j e_j' is regular, and B' p = p_j e_j gives p. For v of mean 0:
//
//   z = B'^-1 v   solves A' z = v, because summing the equations shows that z_j = 0;
//   z -= p p' z   moves z into the range of A, and leaves A' z as it is;
//   x = B^-1 z    solves A x = z, because multiplying by p' shows that x_j = 0.
//
// So M x = v. B is the worse conditioned the smaller |p_j| is.
//
// A large factor is tried in single precision first, at half the memory and the time. That serves
// unless A is as ill-conditioned as on a long, thin manifold.
//
// Returns null if the factor turns out too inaccurate, which its restricted pivoting allows.
StatusOr<std::unique_ptr<Inverse>> InvertThroughA(const SparseMatrix& a, MemoryBudget memory,
                                                  const Context& context,
                                                  std::shared_ptr<const FactorPlan> plan = nullptr);

// Returns the plan that InvertThroughA would make. That takes one thread and only the pattern of A,
// so a caller can have it made while the others work out the values.
StatusOr<std::shared_ptr<const FactorPlan>> PlanThroughA(const RowLists& pattern,
                                                         MemoryBudget memory,
                                                         const Context& context);

// Returns (M + s I)^-1 for a tiny s. It is always stable, at several times the memory and the time.
StatusOr<std::unique_ptr<Inverse>> InvertShiftedSquare(const SparseMatrix& a, MemoryBudget memory,
                                                       const Context& context);

}  // namespace lowdim
