#include "core/methods/kernel_method.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/base/kernels.h"
#include "core/base/random.h"
#include "core/eigen/dense.h"
#include "core/linear/linear_map.h"
#include "core/neighbors/neighbor_index.h"
#include "core/neighbors/weights.h"

namespace lowdim {
namespace {

// Computes the kernel between rows and a fixed set of landmarks.
class LandmarkKernel {
 public:
  LandmarkKernel(FeatureRows rows, const KernelExpansion& expansion)
      : rows_(rows), expansion_(expansion) {
    if (!rows.is_sparse()) gathered_ = GatherRows(rows.dense(), expansion.landmarks);
  }

  // Returns a matrix with a column for each of the given rows.
  Eigen::MatrixXd Of(FeatureRows some) const {
    Eigen::MatrixXf distances(expansion_.landmarks.size(), some.rows());
    if (!rows_.is_sparse())
      SquaredDistanceTable(some.dense(), gathered_.view(), distances.data(), distances.rows());
    for (Eigen::Index j = 0; j < distances.cols() && rows_.is_sparse(); ++j) {
      for (Eigen::Index i = 0; i < distances.rows(); ++i)
        distances(i, j) = SquaredDistance(some[j], rows_[expansion_.landmarks[i]]);
    }
    // Smaller values would be subnormal floats, which are very slow to compute with.
    constexpr double kLeastExponent = -40;
    return (-expansion_.gamma * distances.cast<double>()).array().max(kLeastExponent).exp();
  }

  // Returns the L of K = L L'. K is all but singular and its entries are rounded, so the least
  // ridge that lets it be factored is added.
  StatusOr<Eigen::MatrixXd> Factor(const Context& context) const {
    const size_t count = expansion_.landmarks.size();
    Eigen::MatrixXd k(count, count);
    LOWDIM_RETURN_IF_ERROR(context.ParallelFor(count, kRowsAtOnce, [&](size_t begin, size_t end) {
      if (!rows_.is_sparse())
        k.middleCols(begin, end - begin) = Of(gathered_.view().Slice(begin, end));
      for (size_t i = begin; i < end && rows_.is_sparse(); ++i)
        k.col(i) = Of(rows_.Slice(expansion_.landmarks[i], expansion_.landmarks[i] + 1));
    }));
    for (const double ridge : {1e-6, 1e-5, 1e-4, 1e-2}) {
      LOWDIM_RETURN_IF_ERROR(context.CheckStop());
      const Eigen::LLT<Eigen::MatrixXd> cholesky(k +
                                                 ridge * Eigen::MatrixXd::Identity(count, count));
      if (cholesky.info() == Eigen::Success) return Eigen::MatrixXd(cholesky.matrixL());
    }
    return Error(StatusCode::kInternal, "the kernel matrix could not be factored");
  }

  StatusOr<Matrix<float>> Features(const Eigen::MatrixXd& factor, const Context& context) const {
    Matrix<float> features(rows_.rows(), factor.rows());
    LOWDIM_RETURN_IF_ERROR(
        context.ParallelFor(rows_.rows(), kRowsAtOnce, [&](size_t begin, size_t end) {
          const Eigen::MatrixXd k =
              factor.triangularView<Eigen::Lower>().solve(Of(rows_.Slice(begin, end)));
          Eigen::Map<Eigen::MatrixXf>(features[begin].data(), k.rows(), k.cols()) = k.cast<float>();
        }));
    return features;
  }

  static constexpr size_t kRowsAtOnce = 128;

 private:
  FeatureRows rows_;
  const KernelExpansion& expansion_;
  Matrix<float> gathered_;
};

// Returns half the median squared distance between random pairs of rows.
double TypicalVariance(FeatureRows rows) {
  constexpr size_t kPairs = 2001;
  Random random(0, RandomStream::kLandmarks);
  std::vector<double> squares;
  while (squares.size() < kPairs) {
    const size_t a = random.Bits() % rows.rows();
    const size_t b = random.Bits() % rows.rows();
    if (a != b) squares.push_back(SquaredDistance(rows[a], rows[b]));
  }
  return std::max<double>(Median(std::move(squares)) / 2, std::numeric_limits<float>::min());
}

}  // namespace

double DefaultGamma(const TrainingSet& set) {
  constexpr double kExtreme = 1e100;
  return std::clamp(set.scale * set.scale / TypicalVariance(set.rows), 1 / kExtreme, kExtreme);
}

StatusOr<FittedMap> FitUnderKernel(MethodOptions linear, double gamma, std::string_view field,
                                   size_t landmarks, const TrainingTask& task,
                                   const Context& context) {
  constexpr double kFlat = 1e-5;  // Below this exponent, rounding drowns what the kernel sees.
  const FeatureRows rows = task.index.rows();
  auto expansion = std::make_shared<KernelExpansion>();
  expansion->gamma = gamma / task.set.scale / task.set.scale;
  if (const double variance = TypicalVariance(rows); !(expansion->gamma * variance >= kFlat)) {
    return InvalidArgument(
        "{} is {:g}, so small that the kernel sees all rows alike; {:g} suits this data", field,
        gamma, DefaultGamma(task.set));
  }
  LOWDIM_ASSIGN_OR_RETURN(
      const MemoryBudget memory,
      task.memory.Claim(landmarks *
                        ((rows.rows() + rows.dense().cols()) * sizeof(float) +
                         (3 * landmarks + 2 * LandmarkKernel::kRowsAtOnce * context.threads()) *
                             sizeof(double))));
  expansion->landmarks = Random(task.seed, RandomStream::kLandmarks).Sample(rows.rows(), landmarks);
  const LandmarkKernel kernel(rows, *expansion);
  LOWDIM_ASSIGN_OR_RETURN(const Eigen::MatrixXd factor,
                          kernel.Factor(context.Phase("kernel", 0, 0.05)));
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<float> features,
                          kernel.Features(factor, context.Part(0.05, 0.6)));

  const TrainingSet set{
      features.view(), task.set.examples, task.set.classes, {.has_own_units = false}};
  std::optional<size_t> dim = task.dim;
  LOWDIM_RETURN_IF_ERROR(linear.method().Resolve(linear, set, dim));
  const TrainingTask inner{
      .set = set, .index = task.index, .dim = task.dim, .seed = task.seed, .memory = memory};
  LOWDIM_ASSIGN_OR_RETURN(FittedMap fitted,
                          linear.method().Fit(linear, inner, context.Part(0.6, 0.95)));
  const LinearMap::Parts& map = dynamic_cast<const LinearMap&>(*fitted.reducer).parts();
  const auto encoder = AsEigen(map.encoder.view());
  expansion->coefficients = {landmarks, task.dim};
  AsEigen(expansion->coefficients) =
      factor.transpose().triangularView<Eigen::Upper>().solve(Eigen::MatrixXd(encoder));
  const Eigen::VectorXd offset =
      -encoder.transpose() * Eigen::Map<const Eigen::VectorXd>(map.mean.data(), landmarks);
  expansion->offset.assign(offset.begin(), offset.end());

  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> coordinates,
                          PlaceRows(features.view(), *fitted.reducer, context.Part(0.95, 1)));
  LOWDIM_ASSIGN_OR_RETURN(
      GraphMap::Parts parts,
      GraphMap::Parts::For(task.index, kUsualNeighbors, std::move(coordinates), context));
  // A diagonal entry of L is near 1 if the earlier landmarks tell nothing of that one.
  constexpr double kAlone = 0.999;
  constexpr size_t kFewestToJudge = 20;
  if (landmarks >= kFewestToJudge &&
      Median({factor.diagonal().begin(), factor.diagonal().end()}) > kAlone) {
    fitted.warnings.push_back(
        fmt::format("The kernel is so narrow that rows do not see each other, so new inputs will "
                    "land on one spot. Try a gamma near {:.2g}.",
                    DefaultGamma(task.set)));
  }
  parts.extension = std::move(expansion);
  fitted.reducer = std::make_unique<GraphMap>(task.index, std::move(parts));
  return fitted;
}

}  // namespace lowdim
