#pragma once

#include <utility>

#include "core/features/vector_featurizer.h"

namespace lowdim {

// Takes the mean of the vectors in an input's encoding (encoding.h) as its features.
class EncodedFeaturizer final : public Featurizer {
 public:
  EncodedFeaturizer(InputKind kind, size_t size, Metric metric)
      : kind_(kind), scaler_(VectorFeaturizer::Plain(size, metric)) {}

  static StatusOr<EncodedFeaturizer> Load(InputKind kind, size_t size, SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return kind_; }
  FeatureTraits traits() const override { return {.has_own_units = false}; }
  Metric metric() const override { return scaler_.metric(); }
  size_t size() const override { return scaler_.size(); }

  Status Apply(Input input, Features& features) const override;
  void Invert(std::vector<float>& features) const override { scaler_.Invert(features); }

 private:
  InputKind kind_;
  VectorFeaturizer scaler_;
};

}  // namespace lowdim
