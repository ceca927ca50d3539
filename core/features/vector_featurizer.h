#pragma once

#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/features/featurizer.h"

namespace lowdim {

// Turns a dense vector into a feature row whose squared distances are safe in single precision.
//
// Under cosine the row is scaled to unit length. Under Euclidean distance it is
// (x - center) * scale, computed in double. The center and the scale, a power of two, are chosen so
// that no fitted value is rounded: distinct rows stay distinct, and equal distances stay equal.
class VectorFeaturizer final : public Featurizer {
 public:
  // Every value must be finite.
  static StatusOr<VectorFeaturizer> Fit(MatrixView<float> vectors, Metric metric,
                                        const Context& context);
  static StatusOr<VectorFeaturizer> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return InputKind::kVector; }
  Metric metric() const override { return metric_; }
  size_t size() const override { return center_.size(); }
  double scale() const override { return scale_; }

  Status Apply(Input input, Features& features) const override;
  void Invert(std::span<float> features) const override;

  // An error means that this vector has no features. `features` may be `vector` itself.
  Status Scale(std::span<const float> vector, std::span<float> features) const;

 private:
  VectorFeaturizer(Metric metric, std::vector<float> center, double scale);

  Metric metric_;
  std::vector<float> center_;
  double scale_;
};

}  // namespace lowdim
