#include "core/eigen/smallest.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/base/random.h"
#include "core/eigen/chebyshev.h"
#include "core/eigen/dense.h"
#include "core/eigen/inverse.h"
#include "core/eigen/lobpcg.h"

namespace lowdim {
namespace {

constexpr size_t kMaxDenseRows = 300;

StatusOr<Eigenpairs> SolveDense(const SparseMatrix& a, size_t count, MemoryBudget memory) {
  if (a.cols() != a.size())
    LOWDIM_RETURN_IF_ERROR(memory.Claim(2 * a.size() * a.cols() * sizeof(double)).status());
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(a.size() + 1, a.cols());
  a.ForEachEntry([&](RowId row, RowId column, double value) { dense(row, column) = value; });
  // The extra row lifts the constant vector to the top of the spectrum and leaves the rest alone.
  dense.row(a.size()).setConstant(2 * dense.norm() / std::sqrt(a.cols()));
  LOWDIM_ASSIGN_OR_RETURN(const Spectrum spectrum, GramSpectrum(std::move(dense)));
  Eigenpairs pairs{.vectors = {a.cols(), count}};
  AsEigen(pairs.vectors) = spectrum.vectors.leftCols(static_cast<Eigen::Index>(count));
  return pairs;
}

size_t IterationBytes(const SparseMatrix& a, size_t count) {
  return LobpcgBytes((a.size() + 3 * a.cols()) / 4, count);
}

Matrix<double> Noise(size_t rows, const EigenOptions& options) {
  Matrix<double> noise(rows, LobpcgBlockSize(options.count));
  Random(options.seed, RandomStream::kStartVectors).Fill(noise.values());
  return noise;
}

StatusOr<Eigenpairs> SolveSparse(const SparseMatrix& a, EigenSolver solver,
                                 const EigenOptions& options, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const MemoryBudget memory,
                          options.memory.Claim(IterationBytes(a, options.count)));
  const Context inverting = context.Part(0, 0.7);
  LOWDIM_ASSIGN_OR_RETURN(const std::unique_ptr<Inverse> inverse,
                          solver == EigenSolver::kSparseLu
                              ? InvertThroughA(a, memory, inverting, options.plan)
                              : InvertShiftedSquare(a, memory, inverting));
  if (inverse == nullptr) return Eigenpairs{.summary = {.converged = false}};
  LOWDIM_ASSIGN_OR_RETURN(LobpcgResult result,
                          Lobpcg(SparseOperator(a), *inverse, Noise(a.cols(), options),
                                 {.count = options.count}, context.Phase("eigenvectors", 0.7, 1)));
  return Eigenpairs{.vectors = std::move(result.vectors),
                    .summary = {.solver = solver,
                                .iterations = result.iterations,
                                .factor_bytes = inverse->factor_bytes(),
                                .converged = result.converged}};
}

StatusOr<Eigenpairs> Solve(const SparseMatrix& a, const EigenOptions& options,
                           const Context& context) {
  const EigenSolver solver = options.solver.value_or(DefaultEigenSolver(a.cols(), options.count));
  if (solver == EigenSolver::kDense) return SolveDense(a, options.count, options.memory);
  if (solver == EigenSolver::kSparseLu && options.can_factor_a) {
    LOWDIM_ASSIGN_OR_RETURN(Eigenpairs pairs, SolveSparse(a, solver, options, context));
    if (pairs.summary.converged) return pairs;
  }
  return SolveSparse(a, EigenSolver::kShiftedSquare, options, context);
}

// Whatever the solver believed, the summary is measured on A itself.
StatusOr<Eigenpairs> Measured(const SparseMatrix& a, Eigenpairs pairs, const Context& context) {
  const MatrixView<double> x = pairs.vectors.view();
  LOWDIM_ASSIGN_OR_RETURN(Matrix<double> ax, Multiply(a, x, context.Silent()));
  LOWDIM_ASSIGN_OR_RETURN(Matrix<double> mx, Multiply(Transposed(a), ax.view(), context.Silent()));
  for (Eigen::Index col = 0; col < AsEigen(x).cols(); ++col) {
    const double eigenvalue = AsEigen(ax).col(col).squaredNorm();
    pairs.summary.eigenvalues.push_back(eigenvalue);
    pairs.summary.residuals.push_back(
        (AsEigen(mx).col(col) - eigenvalue * AsEigen(x).col(col)).norm());
  }
  return pairs;
}

}  // namespace

EigenSolver DefaultEigenSolver(size_t size, size_t count) {
  // In the second case the iteration's own vectors would fill a square matrix anyway.
  const bool dense = size <= kMaxDenseRows || size <= 3 * LobpcgBlockSize(count) + 1;
  return dense ? EigenSolver::kDense : EigenSolver::kSparseLu;
}

StatusOr<Eigenpairs> SmallestEigenpairs(const SparseMatrix& a, const EigenOptions& options,
                                        const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(Eigenpairs pairs, Solve(a, options, context));
  return Measured(a, std::move(pairs), context);
}

StatusOr<Eigenpairs> RefineEigenpairs(const SparseMatrix& a, const RoughVectors& rough,
                                      const EigenOptions& options, const Context& context) {
  // The work, counted as entries of A times products with M, is bounded, but the number of products
  // also has a floor and a ceiling.
  constexpr size_t kWork = 8'000'000'000;
  const size_t products = std::clamp<size_t>(kWork / a.values.size(), 400, 40'000);
  const size_t degree = std::clamp<size_t>(products / 40, 60, 300);
  const size_t block = LobpcgBlockSize(options.count);
  LOWDIM_RETURN_IF_ERROR(
      options.memory.Claim(IterationBytes(a, options.count) + ChebyshevBytes(a)).status());
  LOWDIM_ASSIGN_OR_RETURN(Matrix<double> start,
                          rough(block, options.memory, context.Part(0, 0.25)));

  const Context refining = context.Phase("eigenvectors", 0.25, 1);
  constexpr double kJitter = 3e-4;  // The noise makes the columns independent, whatever they were.
  const double size = std::max(1.0, AsEigen(start).norm() / std::sqrt(a.cols()));
  AsEigen(start) += kJitter * size * AsEigen(Noise(a.cols(), options).view());
  const std::unique_ptr<Inverse> inverse = InvertByChebyshev(a, degree, start.view());
  const LobpcgOptions limits{
      .count = options.count, .max_iterations = products / degree, .inverse_is_exact = false};
  LOWDIM_ASSIGN_OR_RETURN(LobpcgResult result,
                          Lobpcg(SparseOperator(a), *inverse, std::move(start), limits, refining));
  return Measured(a,
                  {.vectors = std::move(result.vectors),
                   .summary = {.solver = EigenSolver::kCoarseToFine,
                               .iterations = result.iterations,
                               .converged = result.converged}},
                  context);
}

}  // namespace lowdim
