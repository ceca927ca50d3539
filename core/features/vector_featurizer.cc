#include "core/features/vector_featurizer.h"

#include <algorithm>
#include <cmath>

#include <utility>

#include "core/base/column_ranges.h"
#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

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
  return VectorFeaturizer(metric, std::move(center), ScaleFor(deviation));
}

StatusOr<VectorFeaturizer> VectorFeaturizer::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const Metric metric, reader.ReadEnum("input.metric", Metric::kCosine));
  LOWDIM_ASSIGN_OR_RETURN(std::vector<float> center, reader.ReadList<float>("input.center"));
  LOWDIM_ASSIGN_OR_RETURN(const double scale,
                          reader.ReadValue("input.scale", kLeastScale, kGreatestScale));
  return VectorFeaturizer(metric, std::move(center), scale);
}

void VectorFeaturizer::Save(SectionWriter& writer) const {
  writer.WriteEnum("input.metric", metric_);
  writer.WriteList("input.center", center_);
  writer.WriteValue("input.scale", scale_);
}

Status VectorFeaturizer::Apply(Input input, Features& features) const {
  if (input.vector().size() != size()) {
    return InvalidArgument("it has {} values; this model takes {}", input.vector().size(), size());
  }
  features.dense.resize(size());
  return Scale(input.vector(), features.dense);
}

Status VectorFeaturizer::Scale(std::span<const float> vector, std::span<float> features) const {
  if (metric_ == Metric::kCosine) {
    if (!ScaleToUnitLength(vector, features)) return NoDirection();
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
  return too_large != 0 ? TooFarOut() : OkStatus();
}

void VectorFeaturizer::Invert(std::span<float> features) const {
  if (metric_ == Metric::kCosine) {
    ScaleToUnitLength(features, features);
    return;
  }
  for (size_t i = 0; i < features.size(); ++i) {
    features[i] = Narrowed(features[i] / scale_ + center_[i]);
  }
}

}  // namespace lowdim
