#include "core/eigen/dense.h"

#include <lapacke.h>

#include <vector>

extern "C" void openblas_set_num_threads(int) noexcept;  // NOLINT(readability-identifier-naming)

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

void FixSigns(Matrix<double>& coordinates) {
  std::vector<double> extremes(coordinates.cols());
  for (size_t row = 0; row < coordinates.rows(); ++row) {
    for (size_t col = 0; col < extremes.size(); ++col) {
      const double value = coordinates[row][col];
      if (std::abs(value) > std::abs(extremes[col])) extremes[col] = value;
    }
  }
  for (size_t row = 0; row < coordinates.rows(); ++row) {
    for (size_t col = 0; col < extremes.size(); ++col) {
      if (extremes[col] < 0) coordinates[row][col] *= -1;
    }
  }
}

Eigen::MatrixXd Orthonormalized(Eigen::MatrixXd columns) {
  const auto rows = static_cast<lapack_int>(columns.rows());
  const auto cols = static_cast<lapack_int>(columns.cols());
  constexpr lapack_int kBlock = 64;
  Eigen::VectorXd factors(cols);
  Eigen::VectorXd work(kBlock * cols);
  // With their workspace given, these fail only for wrong sizes.
  LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, rows, cols, columns.data(), rows, factors.data(),
                      work.data(), kBlock * cols);
  LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, rows, cols, cols, columns.data(), rows, factors.data(),
                      work.data(), kBlock * cols);
  return columns;
}

}  // namespace lowdim
