#include "core/reducers/linear/linear_map.h"

#include <numeric>

#include "core/eigen/dense.h"
#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

void AddTimes(double factor, std::span<const double> row, std::vector<double>& sum) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * row[i];
}

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

LinearMap::LinearMap(Parts parts)
    : parts_(std::move(parts)),
      encoded_mean_(dim()),
      decoded_mean_(dim()),
      decoder_gram_(dim(), dim()),
      squared_mean_(Dot(parts_.mean, parts_.mean)) {
  for (size_t col = 0; col < parts_.mean.size(); ++col) {
    AddTimes(parts_.mean[col], parts_.encoder[col], encoded_mean_);
    AddTimes(parts_.mean[col], parts_.decoder[col], decoded_mean_);
  }
  AsEigen(decoder_gram_).noalias() = AsEigen(parts_.decoder).transpose() * AsEigen(parts_.decoder);
}

StatusOr<std::unique_ptr<LinearMap>> LinearMap::Load(size_t features, SectionReader& reader) {
  Parts parts;
  LOWDIM_ASSIGN_OR_RETURN(parts.mean, reader.ReadList<double>("linear.mean"));
  LOWDIM_ASSIGN_OR_RETURN(parts.encoder, reader.ReadMatrix<double>("linear.encoder"));
  LOWDIM_ASSIGN_OR_RETURN(parts.decoder, reader.ReadMatrix<double>("linear.decoder"));
  LOWDIM_ASSIGN_OR_RETURN(parts.typical_residual,
                          ReadTypicalResidual("linear.typical_residual", reader));
  const size_t dim = parts.encoder.cols();
  if (parts.mean.size() != features || parts.encoder.rows() != features ||
      parts.decoder.rows() != features || parts.decoder.cols() != dim || dim == 0 ||
      dim > features) {
    return reader.Damaged("ends a map that does not fit the features");
  }
  return std::make_unique<LinearMap>(std::move(parts));
}

void LinearMap::Save(SectionWriter& writer) const {
  writer.WriteList("linear.mean", parts_.mean);
  writer.WriteMatrix("linear.encoder", parts_.encoder.view());
  writer.WriteMatrix("linear.decoder", parts_.decoder.view());
  writer.WriteValue("linear.typical_residual", parts_.typical_residual);
}

void LinearMap::Embed(Query& query) const {
  const std::vector<double> y = Project(query.features, parts_.encoder, encoded_mean_);
  query.coordinates.resize(dim());
  std::ranges::transform(y, query.coordinates.begin(), AsCoordinate);
  if (query.wants_novelty)
    query.novelty = AsCoordinate(Residual(query.features, y) / parts_.typical_residual);
}

void LinearMap::Reconstruct(std::span<const float> coordinates, std::span<float> features) const {
  const std::vector<double> y(coordinates.begin(), coordinates.end());
  for (size_t col = 0; col < features.size(); ++col) {
    features[col] = Narrowed(parts_.mean[col] + Dot(parts_.decoder[col], y));
  }
}

void LinearMap::CalibrateNovelty(std::span<const FeatureRow> rows) {
  std::vector<double> residuals;
  std::vector<double> distances;
  for (const FeatureRow& row : rows) {
    residuals.push_back(Residual(row, Project(row, parts_.encoder, encoded_mean_)));
    distances.push_back(std::sqrt(SquaredDistanceToMean(row)));
  }
  parts_.typical_residual = TypicalResidual(std::move(residuals), std::move(distances));
}

std::vector<double> LinearMap::Project(const FeatureRow& x, const Matrix<double>& matrix,
                                       const std::vector<double>& of_mean) const {
  std::vector<double> sum(dim());
  for (size_t col = 0; col < x.dense.size(); ++col)
    AddTimes(x.dense[col] - parts_.mean[col], matrix[col], sum);
  if (x.is_sparse()) AddTimes(-1, of_mean, sum);
  for (const auto& [col, value] : EntriesIn(x.sparse, 0, matrix.rows()))
    AddTimes(value, matrix[col], sum);
  return sum;
}

double LinearMap::SquaredDistanceToMean(const FeatureRow& x) const {
  const std::vector<double>& mean = parts_.mean;
  double sum = x.is_sparse() ? squared_mean_ : 0;
  for (size_t col = 0; col < x.dense.size(); ++col) sum += std::pow(x.dense[col] - mean[col], 2);
  for (const auto& [col, value] : x.sparse)
    sum += value * (value - (col < mean.size() ? 2 * mean[col] : 0));
  return std::max(0.0, sum);
}

double LinearMap::Residual(const FeatureRow& x, std::span<const double> y) const {
  double squared = SquaredDistanceToMean(x) - 2 * Dot(y, Project(x, parts_.decoder, decoded_mean_));
  for (size_t i = 0; i < y.size(); ++i) squared += y[i] * Dot(decoder_gram_[i], y);
  return std::sqrt(std::max(0.0, squared));
}

}  // namespace lowdim
