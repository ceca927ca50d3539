#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/memory_budget.h"
#include "core/eigen/sparse_matrix.h"

namespace lowdim {

enum class EigenSolver : uint8_t {
  kDense,          // The singular values of A. For a few hundred rows.
  kSparseLu,       // LOBPCG with a factor of A.
  kShiftedSquare,  // LOBPCG with a factor of A'A plus a shift. Used if kSparseLu falls short.
  kCoarseToFine,   // LOBPCG with no factor, from vectors that are roughly right.
};

struct EigenOptions {
  size_t count = 2;  // Less than the size of the matrix.
  uint64_t seed = 0;
  MemoryBudget memory;
  // Whether A is square, with a full diagonal and exactly one closed group, as kSparseLu needs.
  bool through_a = true;
  std::optional<EigenSolver> solver = std::nullopt;  // By default, the quickest that serves.
};

struct EigenSummary {
  EigenSolver solver = EigenSolver::kDense;
  std::vector<double> eigenvalues;  // Ascending.
  std::vector<double> residuals;    // |M x - lambda x| for each x of length 1.
  size_t iterations = 0;
  size_t factor_bytes = 0;
  bool converged = true;
};

struct Eigenpairs {
  Matrix<double> vectors;  // N x count, orthonormal, each of mean 0.
  EigenSummary summary;
};

EigenSolver DefaultEigenSolver(size_t size, size_t count);

// The smallest eigenpairs of M = A'A other than the constant vector. A must have rows that sum to
// 0, and no fewer rows than columns. Falling short of the tolerance is not an error; the summary
// says so.
StatusOr<Eigenpairs> SmallestEigenpairs(const SparseMatrix& a, const EigenOptions& options,
                                        const Context& context);

// Gives that many columns, smooth on the graph of A, of which the first are near its eigenvectors.
using RoughVectors =
    std::function<StatusOr<Matrix<double>>(size_t count, MemoryBudget, const Context&)>;

// The same as kCoarseToFine, for a matrix that is too large for kDense. Its memory is linear in
// the size of A and its time is bounded, so on a large matrix it stops short of the tolerance.
StatusOr<Eigenpairs> RefineEigenpairs(const SparseMatrix& a, const RoughVectors& rough,
                                      const EigenOptions& options, const Context& context);

}  // namespace lowdim
