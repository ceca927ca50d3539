#include "core/features/packing.h"

#include <algorithm>
#include <cmath>

#include "core/features/vector_featurizer.h"

namespace lowdim {
Status InputSurvey::Add(const Records& records) {
  const InputList& inputs = records.inputs;
  if (inputs.kind() == InputKind::kImage) return images_.Add(records);
  if (inputs.kind() != InputKind::kVector) return OkStatus();
  has_doubles_ |= inputs.precision() != Precision::kSingle;
  for (size_t row = 0; row < inputs.size(); ++row) AddVector(inputs[row]);
  return OkStatus();
}

// FindOffsets needs only the range of each column and a sample, which is drawn into a reservoir.
void InputSurvey::AddVector(Input vector) {
  constexpr size_t kMostSampleValues = 1 << 20;
  low_.resize(vector.columns(), INFINITY);
  high_.resize(vector.columns(), -INFINITY);
  for (size_t col = 0; col < low_.size(); ++col) {
    low_[col] = std::min(low_[col], vector.At(col));
    high_[col] = std::max(high_[col], vector.At(col));
  }
  const size_t sample_size = std::clamp<size_t>(kMostSampleValues / low_.size(), 16, 254);
  const size_t place = ++vectors_ <= sample_size ? vectors_ - 1 : random_.Bits() % vectors_;
  if (place >= sample_size) return;
  sample_.resize(std::max(sample_.size(), place + 1));
  sample_[place] = InputList();
  sample_[place].Add(vector);
}

std::optional<Packing> InputSurvey::Plan(const FeatureSpec& spec) const {
  if (!images_.empty())
    return Packing{.image_shape = images_.ChooseShape(spec.image.value_or(v1::ImageOptions()))};
  if (!has_doubles_ || spec.counts) return std::nullopt;
  InputList digest;
  for (std::vector<double> ends : {low_, high_}) {
    // A column that has only gaps has no ends.
    std::ranges::replace_if(ends, [](double end) { return std::isinf(end); }, NAN);
    digest.Add(Input::OfDoubles(ends));
  }
  for (const InputList& one : sample_) digest.Add(one[0]);
  return Packing{.offsets = OffsetsFor(digest, spec)};
}

Status Pack(Records& records, const Packing& packing, MemoryTally& memory, const Context& context) {
  if (records.size() == 0) return OkStatus();
  const size_t columns =
      packing.image_shape ? packing.image_shape->values() : packing.offsets.size();
  const size_t bytes = WorkingBytes(records.inputs, context.threads()) +
                       2 * records.size() * columns * sizeof(float);
  LOWDIM_RETURN_IF_ERROR(memory.Add(bytes));
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<float> packed,
                          packing.image_shape
                              ? DecodeAll(records, *packing.image_shape, context)
                              : VectorFeaturizer::RoundAll(records.inputs, packing.offsets));
  records.inputs = InputList(packed.view());
  memory.Subtract(bytes);
  return OkStatus();
}

}  // namespace lowdim
