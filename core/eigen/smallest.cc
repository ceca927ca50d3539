#include "core/eigen/smallest.h"

#include <cmath>
#include <memory>
#include <utility>

#include "core/eigen/dense.h"
#include "core/eigen/inverse.h"
#include "core/eigen/lobpcg.h"

namespace lowdim {
namespace {

constexpr size_t kMaxDenseRows = 300;

StatusOr<Eigenpairs> SolveDense(const SparseMatrix& a, size_t count, MemoryBudget memory) {
  if (a.cols() != a.size())
    LOWDIM_RETURN_IF_ERROR(memory.After(2 * a.size() * a.cols() * sizeof(double)).status());
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(a.size() + 1, a.cols());
  a.ForEachEntry([&](RowId row, RowId column, double value) { dense(row, column) = value; });
  // The extra row lifts the constant vector to the top of the spectrum and leaves the rest alone.
  dense.row(a.size()).setConstant(2 * dense.norm() / std::sqrt(a.cols()));
  LOWDIM_ASSIGN_OR_RETURN(const Spectrum spectrum, SpectrumOfSquare(std::move(dense)));
  Eigenpairs pairs{.vectors = {a.cols(), count}};
  AsEigen(pairs.vectors) = spectrum.vectors.leftCols(static_cast<Eigen::Index>(count));
  return pairs;
}

StatusOr<Eigenpairs> SolveSparse(const SparseMatrix& a, EigenSolver solver,
                                 const EigenOptions& options, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(
      const MemoryBudget memory,
      options.memory.After(LobpcgBytes((a.size() + 3 * a.cols()) / 4, options.count)));
  const auto invert = solver == EigenSolver::kSparseLu ? InvertThroughA : InvertShiftedSquare;
  LOWDIM_ASSIGN_OR_RETURN(const std::unique_ptr<Inverse> inverse,
                          invert(a, memory, context.Part(0, 0.7)));
  if (inverse == nullptr) return Eigenpairs{.summary = {.converged = false}};
  LOWDIM_ASSIGN_OR_RETURN(LobpcgResult result, Lobpcg(a, *inverse, options.count, options.seed,
                                                      context.Phase("eigenvectors", 0.7, 1)));
  return Eigenpairs{.vectors = std::move(result.vectors),
                    .summary = {.solver = solver,
                                .iterations = result.iterations,
                                .factor_entries = inverse->factor_entries(),
                                .converged = result.converged}};
}

StatusOr<Eigenpairs> Solve(const SparseMatrix& a, const EigenOptions& options,
                           const Context& context) {
  const EigenSolver solver = options.solver.value_or(DefaultEigenSolver(a.cols(), options.count));
  if (solver == EigenSolver::kDense) return SolveDense(a, options.count, options.memory);
  if (solver == EigenSolver::kSparseLu && options.through_a) {
    LOWDIM_ASSIGN_OR_RETURN(Eigenpairs pairs, SolveSparse(a, solver, options, context));
    if (pairs.summary.converged) return pairs;
  }
  return SolveSparse(a, EigenSolver::kShiftedSquare, options, context);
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
  // Whatever the solver believed, the summary is measured on A itself.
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

}  // namespace lowdim
