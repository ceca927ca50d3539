#include "core/eigen/dense.h"

#include <lapacke.h>

#include <vector>

extern "C" void openblas_set_num_threads(int);  // NOLINT(readability-identifier-naming)

namespace lowdim {
namespace {

// Our own pools make the BLAS calls. Threads inside the BLAS would multiply with them, ignore
// their priority, and make sums depend on the number of cores.
[[maybe_unused]] const bool kBlasUsesOneThread = (openblas_set_num_threads(1), true);

Status LapackStatus(lapack_int info) {
  if (info == 0) return OkStatus();
  return Error(StatusCode::kInternal, "a dense eigenproblem failed with LAPACK code {}", info);
}

}  // namespace

StatusOr<Spectrum> SymmetricSpectrum(Eigen::MatrixXd matrix) {
  const auto size = static_cast<lapack_int>(matrix.rows());
  Spectrum spectrum{.values = Eigen::VectorXd(size), .vectors = std::move(matrix)};
  if (size == 0) return spectrum;
  LOWDIM_RETURN_IF_ERROR(LapackStatus(LAPACKE_dsyevd(
      LAPACK_COL_MAJOR, 'V', 'L', size, spectrum.vectors.data(), size, spectrum.values.data())));
  return spectrum;
}

StatusOr<Spectrum> SpectrumOfSquare(Eigen::MatrixXd factor) {
  const auto rows = static_cast<lapack_int>(factor.rows());
  const auto cols = static_cast<lapack_int>(factor.cols());
  Eigen::VectorXd singular(cols);
  Eigen::MatrixXd right(cols, cols);
  LOWDIM_RETURN_IF_ERROR(
      LapackStatus(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'O', rows, cols, factor.data(), rows,
                                  singular.data(), nullptr, 1, right.data(), cols)));
  return Spectrum{.values = singular.reverse().cwiseAbs2(),
                  .vectors = right.colwise().reverse().transpose()};
}

}  // namespace lowdim
