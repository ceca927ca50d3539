#pragma once

#include "core/features/featurizer.h"

namespace lowdim {

// Scales a sparse vector to unit length under cosine, and otherwise by a power of two. It is not
// centred, which would make it dense.
class SparseFeaturizer final : public Featurizer {
 public:
  SparseFeaturizer(Metric metric, size_t size, double scale)
      : metric_(metric), size_(size), scale_(scale) {}

  static SparseFeaturizer Fit(const InputList& vectors, size_t least_size, Metric metric);
  static StatusOr<SparseFeaturizer> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return InputKind::kSparse; }
  FeatureTraits traits() const override { return {.is_sparse = true}; }
  Metric metric() const override { return metric_; }
  size_t size() const override { return size_; }
  double scale() const override { return scale_; }

  Status Apply(Input input, Features& features) const override {
    return Scale(input.sparse(), features.sparse);
  }
  void Invert(std::vector<float>& features) const override;

  // Zeros are left out, so that equal rows have equal bytes.
  Status Scale(SparseRow vector, std::vector<SparseEntry>& features) const;

 private:
  Metric metric_;
  size_t size_;
  double scale_;
};

}  // namespace lowdim
