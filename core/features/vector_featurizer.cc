#include "core/features/vector_featurizer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/random.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

// Fitted features reach about 2^16 and a query's may reach 2^50. Squares then have room on both
// sides: gaps 10^-23 times the data's range do not underflow, and 2^24 columns do not overflow.
constexpr int kFittedExponent = 16;
constexpr float kLargestFeature = 0x1p50F;
constexpr size_t kMedianSampleRows = 255;
constexpr double kLargestFloat = std::numeric_limits<float>::max();

std::vector<float> SampledMedians(MatrixView<float> vectors, uint64_t seed) {
  const std::vector<RowId> sample =
      Random(seed, RandomStream::kCenterSample).Sample(vectors.rows(), kMedianSampleRows);
  std::vector<float> medians(vectors.cols());
  std::vector<float> column(sample.size());
  for (size_t col = 0; col < vectors.cols(); ++col) {
    for (size_t i = 0; i < sample.size(); ++i) column[i] = vectors[sample[i]][col];
    std::ranges::nth_element(column, column.begin() + std::ssize(column) / 2);
    medians[col] = column[column.size() / 2];
  }
  return medians;
}

StatusOr<double> LargestDeviation(MatrixView<float> vectors, std::span<const float> center,
                                  const Context& context) {
  constexpr size_t kGrain = 1024;
  std::vector<double> largest(vectors.rows() / kGrain + 1);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(vectors.rows(), kGrain, [&](size_t begin, size_t end) {
    std::vector<double> by_column(center.size());
    for (size_t row = begin; row < end; ++row) {
      const std::span<const float> values = vectors[row];
      for (size_t col = 0; col < center.size(); ++col) {
        by_column[col] = std::max(by_column[col], std::abs(double{values[col]} - center[col]));
      }
    }
    largest[begin / kGrain] = std::ranges::max(by_column);
  }));
  return std::ranges::max(largest);
}

}  // namespace

VectorFeaturizer::VectorFeaturizer(Metric metric, std::vector<float> center, double scale)
    : metric_(metric), center_(std::move(center)), scale_(scale) {}

StatusOr<VectorFeaturizer> VectorFeaturizer::Fit(MatrixView<float> vectors, Metric metric,
                                                 uint64_t seed, const Context& context) {
  if (metric == Metric::kCosine) {
    return VectorFeaturizer(metric, std::vector<float>(vectors.cols()), 1);
  }
  std::vector<float> center = SampledMedians(vectors, seed);
  LOWDIM_ASSIGN_OR_RETURN(const double deviation, LargestDeviation(vectors, center, context));
  const double scale = deviation == 0 ? 1 : std::ldexp(1, kFittedExponent - std::ilogb(deviation));
  return VectorFeaturizer(metric, std::move(center), scale);
}

StatusOr<VectorFeaturizer> VectorFeaturizer::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const uint8_t metric, reader.ReadValue<uint8_t>("input.metric", 0, 1));
  LOWDIM_ASSIGN_OR_RETURN(std::vector<float> center, reader.ReadList<float>("input.center"));
  LOWDIM_ASSIGN_OR_RETURN(const double scale, reader.ReadValue("input.scale", 0x1p-200, 0x1p200));
  return VectorFeaturizer(static_cast<Metric>(metric), std::move(center), scale);
}

void VectorFeaturizer::Save(SectionWriter& writer) const {
  writer.WriteValue("input.metric", static_cast<uint8_t>(metric_));
  writer.WriteList("input.center", center_);
  writer.WriteValue("input.scale", scale_);
}

Status VectorFeaturizer::Apply(std::span<const float> vector, std::span<float> features) const {
  if (metric_ == Metric::kCosine) {
    if (!ScaleToUnitLength(vector, features)) {
      return InvalidArgument("a zero vector has no direction, so it has no cosine distance");
    }
  } else {
    for (size_t i = 0; i < features.size(); ++i) {
      features[i] = static_cast<float>((double{vector[i]} - center_[i]) * scale_);
    }
  }
  unsigned too_large = 0;
  for (float& feature : features) {
    feature += 0.0F;  // Turns -0 into 0, so that equal rows have equal bytes.
    too_large |= static_cast<unsigned>(std::abs(feature) > kLargestFeature);
  }
  if (too_large != 0) {
    return Error(
        StatusCode::kOutOfRange,
        "the vector is billions of times farther out than any that the model was fitted on");
  }
  return OkStatus();
}

void VectorFeaturizer::Invert(std::span<float> features) const {
  if (metric_ == Metric::kCosine) {
    ScaleToUnitLength(features, features);
    return;
  }
  for (size_t i = 0; i < features.size(); ++i) {
    const double value = features[i] / scale_ + center_[i];
    features[i] = static_cast<float>(std::clamp(value, -kLargestFloat, kLargestFloat));
  }
}

double VectorFeaturizer::InputDistance(float squared_distance) const {
  return ReportedDistance(metric_, squared_distance) / scale_;
}

}  // namespace lowdim
