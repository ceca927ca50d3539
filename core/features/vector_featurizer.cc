#include "core/features/vector_featurizer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/column_ranges.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

// Fitted features reach about 2^16 and a query's may reach 2^50. Squares then have room on both
// sides: gaps 10^-23 times the data's range do not underflow, and 2^24 columns do not overflow.
constexpr int kFittedExponent = 16;
constexpr float kLargestFeature = 0x1p50F;
constexpr double kLargestFloat = std::numeric_limits<float>::max();

// Subtraction is exact between floats within a factor of 2 (Sterbenz's lemma). A column that spans
// more than that has no offset worth removing.
float ExactOffset(float low, float high) {
  if (low > 0 && high <= 2.0 * low) return low;
  if (high < 0 && low >= 2.0 * high) return high;
  return 0;
}

}  // namespace

VectorFeaturizer::VectorFeaturizer(Metric metric, std::vector<float> center, double scale)
    : metric_(metric), center_(std::move(center)), scale_(scale) {}

StatusOr<VectorFeaturizer> VectorFeaturizer::Fit(MatrixView<float> vectors, Metric metric,
                                                 const Context& context) {
  if (metric == Metric::kCosine) {
    return VectorFeaturizer(metric, std::vector<float>(vectors.cols()), 1);
  }
  LOWDIM_ASSIGN_OR_RETURN(const ColumnRanges ranges, FindColumnRanges(vectors, context));
  std::vector<float> center(vectors.cols());
  float deviation = 0;
  for (size_t col = 0; col < center.size(); ++col) {
    center[col] = ExactOffset(ranges.low[col], ranges.high[col]);
    deviation =
        std::max({deviation, center[col] - ranges.low[col], ranges.high[col] - center[col]});
  }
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
