#include "core/features/encoded_featurizer.h"

#include "core/io/section_reader.h"

namespace lowdim {

// The scaler is saved though it has learnt nothing, so that a file must be as long as its size.
StatusOr<EncodedFeaturizer> EncodedFeaturizer::Load(InputKind kind, size_t size,
                                                    SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const VectorFeaturizer scaler, VectorFeaturizer::Load(reader));
  if (scaler.size() != size || (kind != InputKind::kText && kind != InputKind::kImage))
    return reader.Damaged("does not fit the encodings");
  return EncodedFeaturizer(kind, size, scaler.metric());
}

void EncodedFeaturizer::Save(SectionWriter& writer) const { scaler_.Save(writer); }

Status EncodedFeaturizer::Apply(Input input, Features& features) const {
  const std::span<const float> values = input.encoding();
  if (values.empty()) return Error(StatusCode::kFailedPrecondition, "it has no vector");
  if (values.size() % size() != 0)
    return InvalidArgument("its vector has {} values; this model takes {}", values.size(), size());
  const size_t count = values.size() / size();
  features.dense.assign(size(), 0);
  for (size_t first = 0; first < values.size(); first += size()) {
    for (size_t col = 0; col < size(); ++col)
      features.dense[col] += values[first + col] / static_cast<float>(count);
  }
  return scaler_.Scale(features.dense);
}

}  // namespace lowdim
