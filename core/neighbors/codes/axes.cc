#include "core/neighbors/codes/axes.h"

#include <algorithm>

#include "core/base/priority.h"
#include "core/base/random.h"
#include "core/eigen/dense.h"

namespace lowdim {
namespace {

// Each axis costs every query a pass over its columns.
constexpr size_t kMaxAxes = 390;

size_t SampleSize(MatrixView<float> rows) {
  constexpr size_t kMostValues = 4 << 20;
  return std::min(rows.rows(), std::clamp<size_t>(kMostValues / rows.cols(), 512, 4096));
}

RowMajorFloats CenteredSample(MatrixView<float> rows, uint64_t seed, std::vector<float>& center) {
  std::vector<RowId> chosen = Random(seed, RandomStream::kLinearSample).Permutation(rows.rows());
  chosen.resize(SampleSize(rows));
  RowMajorFloats sample(chosen.size(), rows.cols());
  for (size_t i = 0; i < chosen.size(); ++i)
    std::ranges::copy(rows[chosen[i]], sample.data() + i * rows.cols());
  Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(sample.cols());
  for (const auto& row : sample.rowwise()) sum += row.cast<double>();
  const Eigen::RowVectorXf mean = (sum / sample.rows()).cast<float>();
  center.assign(mean.begin(), mean.end());
  sample.rowwise() -= mean;
  return sample;
}

// Takes one step of subspace iteration, starting from some of the rows themselves.
Eigen::MatrixXf LeadingSubspace(const RowMajorFloats& sample) {
  const Eigen::Index axes = std::min<Eigen::Index>(kMaxAxes, sample.rows());
  Eigen::MatrixXf scores = sample * sample.topRows(axes).transpose();
  for (auto column : scores.colwise()) column.stableNormalize();
  YieldToQueries();
  const Eigen::MatrixXf spanning = sample.transpose() * scores;
  YieldToQueries();
  return Orthonormalized(spanning.cast<double>()).cast<float>();
}

}  // namespace

CodeAxes ColumnAxes(MatrixView<float> rows, uint64_t seed) {
  CodeAxes axes;
  const RowMajorFloats sample = CenteredSample(rows, seed, axes.center);
  const Eigen::RowVectorXf deviations = sample.colwise().norm() / std::sqrt(1.0F * sample.rows());
  axes.deviations.assign(deviations.begin(), deviations.end());
  return axes;
}

StatusOr<CodeAxes> PrincipalAxes(MatrixView<float> rows, uint64_t seed) {
  CodeAxes axes;
  RowMajorFloats sample = CenteredSample(rows, seed, axes.center);
  Eigen::MatrixXf subspace;
  if (rows.cols() > kMaxAxes) {
    subspace = LeadingSubspace(sample);
    sample = sample * subspace;
    YieldToQueries();
  }
  const Eigen::MatrixXf scatter = sample.transpose() * sample;
  YieldToQueries();
  LOWDIM_ASSIGN_OR_RETURN(const Spectrum spectrum, SymmetricSpectrum(scatter.cast<double>()));
  Eigen::MatrixXf directions = spectrum.vectors.rowwise().reverse().cast<float>();
  if (subspace.size() > 0) directions = subspace * directions;
  axes.directions = Matrix(MatrixView<float>(directions.data(), directions.cols(), rows.cols()));
  for (const double squares : spectrum.values.reverse())
    axes.deviations.push_back(
        static_cast<float>(std::sqrt(std::max(0.0, squares) / sample.rows())));
  return axes;
}

size_t BytesToFindAxes(MatrixView<float> rows) {
  const size_t axes = std::min(kMaxAxes, rows.cols());
  return sizeof(float) * (SampleSize(rows) * (rows.cols() + axes) + 6 * axes * rows.cols());
}

}  // namespace lowdim
