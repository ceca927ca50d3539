#include "core/eigen/lobpcg.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/random.h"
#include "core/eigen/tall.h"

namespace lowdim {
namespace {

constexpr double kTolerance = 1e-6;
constexpr size_t kMaxIterations = 80;

Matrix<double> SideBySide(MatrixView<double> left, MatrixView<double> right) {
  Matrix<double> both(left.rows(), left.cols() + right.cols());
  for (size_t row = 0; row < both.rows(); ++row) {
    std::ranges::copy(right[row], std::ranges::copy(left[row], both[row].begin()).out);
  }
  return both;
}

class Iteration {
 public:
  Iteration(const SparseMatrix& a, const Inverse& inverse, Context context)
      : a_(a), a_transposed_(Transposed(a)), inverse_(inverse), context_(std::move(context)) {}

  Status Start(size_t block, uint64_t seed) {
    Matrix<double> start(a_.cols(), block);
    Random(seed, RandomStream::kStartVectors).Fill(start.values());
    x_ = {a_.cols(), 0};
    LOWDIM_RETURN_IF_ERROR(Improve(std::move(start), block));
    p_ = {a_.cols(), 0};
    return OkStatus();
  }

  // W, less its part along X.
  StatusOr<Matrix<double>> Corrections() const {
    LOWDIM_ASSIGN_OR_RETURN(const Matrix<double> ax, Multiply(a_, x_.view(), context_));
    LOWDIM_ASSIGN_OR_RETURN(Matrix<double> w, Multiply(a_transposed_, ax.view(), context_));
    AsEigen(w) -= AsEigen(x_.view()) * quotients_.asDiagonal();
    CenterColumns(w);
    LOWDIM_RETURN_IF_ERROR(inverse_.Apply(w, context_));
    CenterColumns(w);
    LOWDIM_RETURN_IF_ERROR(ProjectOut(x_.view(), w, context_));
    return w;
  }

  Status Step(MatrixView<double> w) { return Improve(SideBySide(w, p_.view()), x_.cols()); }

  Matrix<double> Leading(size_t count) const {
    Matrix<double> leading(x_.rows(), count);
    AsEigen(leading) = AsEigen(x_.view()).leftCols(static_cast<Eigen::Index>(count));
    return leading;
  }

 private:
  // Rayleigh-Ritz: makes X the best `block` vectors in the span of X and `directions`.
  Status Improve(Matrix<double> directions, Eigen::Index block) {
    LOWDIM_ASSIGN_OR_RETURN(const Matrix<double> z,
                            OrthonormalComplement(x_.view(), std::move(directions), context_));
    const Matrix<double> basis = SideBySide(x_.view(), z.view());
    LOWDIM_ASSIGN_OR_RETURN(const Spectrum ritz, RitzPairs(basis.view()));
    const Eigen::MatrixXd best = ritz.vectors.leftCols(block);
    LOWDIM_ASSIGN_OR_RETURN(p_, Product(z.view(), best.bottomRows(z.cols()), context_));
    LOWDIM_ASSIGN_OR_RETURN(x_, Product(basis.view(), best, context_));
    quotients_ = ritz.values.head(block);
    return OkStatus();
  }

  // The columns of A S differ in length by many orders, so their Gram matrix is scaled before it
  // is decomposed, and the pairs come from its square root.
  StatusOr<Spectrum> RitzPairs(MatrixView<double> basis) const {
    LOWDIM_ASSIGN_OR_RETURN(const Matrix<double> image, Multiply(a_, basis, context_));
    LOWDIM_ASSIGN_OR_RETURN(const Eigen::MatrixXd gram,
                            InnerProducts(image.view(), image.view(), context_));
    LOWDIM_ASSIGN_OR_RETURN(const ScaledSpectrum parts, DecomposeGram(gram));
    return SpectrumOfSquare(parts.values.cwiseMax(0).cwiseSqrt().asDiagonal() *
                            parts.vectors.transpose() * parts.scale.cwiseInverse().asDiagonal());
  }

  const SparseMatrix& a_;
  const SparseMatrix a_transposed_;
  const Inverse& inverse_;
  const Context context_;
  Matrix<double> x_;
  Matrix<double> p_;
  Eigen::VectorXd quotients_;
};

}  // namespace

size_t LobpcgBlockSize(size_t count) {
  const size_t spare = std::max<size_t>(4, count / 4);  // They widen the gap that sets the pace.
  return (count + spare + 7) / 8 * 8;
}

size_t LobpcgBytes(size_t rows, size_t count) {
  constexpr size_t kBlocks = 12;  // X, W and P, the new directions, their span, and A times that.
  return kBlocks * rows * LobpcgBlockSize(count) * sizeof(double);
}

StatusOr<LobpcgResult> Lobpcg(const SparseMatrix& a, const Inverse& inverse, size_t count,
                              uint64_t seed, const Context& context) {
  Iteration iteration(a, inverse, context.Silent());
  LOWDIM_RETURN_IF_ERROR(iteration.Start(LobpcgBlockSize(count), seed));
  LobpcgResult result;
  while (!result.converged && result.iterations < kMaxIterations) {
    LOWDIM_ASSIGN_OR_RETURN(const Matrix<double> w, iteration.Corrections());
    const double error = AsEigen(w.view()).leftCols(count).colwise().norm().maxCoeff();
    if (!std::isfinite(error)) break;
    LOWDIM_RETURN_IF_ERROR(iteration.Step(w.view()));
    ++result.iterations;
    result.converged = error <= kTolerance;
    context.Advance(std::clamp(std::log(error) / std::log(kTolerance), 0.0, 1.0));
  }
  result.vectors = iteration.Leading(count);
  return result;
}

}  // namespace lowdim
