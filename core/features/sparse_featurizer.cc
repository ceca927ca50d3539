#include "core/features/sparse_featurizer.h"

#include <algorithm>

#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

SparseFeaturizer SparseFeaturizer::Fit(const InputList& vectors, size_t least_size, Metric metric) {
  size_t size = std::max<size_t>(1, least_size);
  float largest = 0;
  const Input all(vectors.bytes());
  for (const SparseEntry& entry : all.sparse()) {
    size = std::max(size, size_t{entry.index} + 1);
    largest = std::max(largest, std::abs(entry.value));
  }
  return {metric, size, metric == Metric::kCosine ? 1 : ScaleFor(largest)};
}

StatusOr<SparseFeaturizer> SparseFeaturizer::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const Metric metric, reader.ReadEnum("input.metric", Metric::kCosine));
  LOWDIM_ASSIGN_OR_RETURN(const size_t size,
                          reader.ReadValue<size_t>("input.size", 1, size_t{1} << 32));
  LOWDIM_ASSIGN_OR_RETURN(const double scale,
                          reader.ReadValue("input.scale", kLeastScale, kGreatestScale));
  return SparseFeaturizer(metric, size, scale);
}

void SparseFeaturizer::Save(SectionWriter& writer) const {
  writer.WriteEnum("input.metric", metric_);
  writer.WriteValue("input.size", size_);
  writer.WriteValue("input.scale", scale_);
}

Status SparseFeaturizer::Scale(SparseRow vector, std::vector<SparseEntry>& features) const {
  double factor = scale_;
  if (metric_ == Metric::kCosine) {
    const double squared_length = SquaredLength(vector);
    if (squared_length == 0) return NoDirection();
    factor = 1 / std::sqrt(squared_length);
  }
  features.clear();
  features.reserve(vector.size());
  for (const SparseEntry& entry : vector) {
    const float value = Narrowed(entry.value * factor);
    if (std::abs(value) > kLargestFeature) return TooFarOut();
    if (value != 0) features.push_back({entry.index, value});
  }
  return OkStatus();
}

void SparseFeaturizer::Invert(std::vector<float>& features) const {
  if (metric_ == Metric::kCosine) ScaleToUnitLength(features, features);
  for (float& feature : features) feature = Narrowed(feature / scale_);
}

}  // namespace lowdim
