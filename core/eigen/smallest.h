#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/memory_budget.h"
#include "core/eigen/sparse_matrix.h"

namespace lowdim {

struct FactorPlan;

enum class EigenSolver : uint8_t {
  kDense,          // Takes the singular values of A, which suits a few hundred rows.
  kSparseLu,       // Runs LOBPCG with a factor of A.
  kShiftedSquare,  // Runs LOBPCG with a factor of shifted A'A, if kSparseLu falls short.
  kCoarseToFine,   // Runs LOBPCG with no factor, from vectors that are roughly right.
};

struct EigenOptions {
  size_t count = 2;  // This must be less than the size of the matrix.
  uint64_t seed = 0;
  MemoryBudget memory;
  // This says whether A is square, with a full diagonal and exactly one closed group (a strong
  // component with no edge out), as kSparseLu needs.
  bool can_factor_a = true;
  // The default is the quickest solver that suits the matrix.
  std::optional<EigenSolver> solver = std::nullopt;
  // If this is set, it is from PlanThroughA, and kSparseLu need not make its own.
  std::shared_ptr<const FactorPlan> plan = nullptr;
};

struct EigenSummary {
  EigenSolver solver = EigenSolver::kDense;
  std::vector<double> eigenvalues;  // These are in ascending order.
  std::vector<double> residuals;    // Each is |M x - lambda x| for an x of length 1.
  size_t iterations = 0;
  size_t factor_bytes = 0;
  bool converged = true;
};

struct Eigenpairs {
  Matrix<double> vectors;  // The N x count columns are orthonormal and have mean 0.
  EigenSummary summary;
};

EigenSolver DefaultEigenSolver(size_t size, size_t count);

// Returns the smallest eigenpairs of M = A'A other than the constant vector. A must have rows that
// sum to 0, and no fewer rows than columns. Falling short of the tolerance is not an error; the
// summary says so.
StatusOr<Eigenpairs> SmallestEigenpairs(const SparseMatrix& a, const EigenOptions& options,
                                        const Context& context);

// Returns `count` columns that are smooth on the graph of A, of which the first are near its
// eigenvectors.
using RoughVectors =
    std::function<StatusOr<Matrix<double>>(size_t count, MemoryBudget, const Context&)>;

// Finds the same eigenpairs by kCoarseToFine, for a matrix that is too large for kDense. Its memory
// is linear in the size of A and its time is bounded, so on a large matrix it stops short of the
// tolerance.
StatusOr<Eigenpairs> RefineEigenpairs(const SparseMatrix& a, const RoughVectors& rough,
                                      const EigenOptions& options, const Context& context);

}  // namespace lowdim
