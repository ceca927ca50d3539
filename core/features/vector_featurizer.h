#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/features/featurizer.h"
#include "core/features/gap_filler.h"
#include "core/features/units.h"

namespace lowdim {

// Turns a dense vector x into a feature row whose squared distances are safe in single precision.
//
// First x - offset is rounded to floats, r, so that a value gives the same features whether it came
// as a float or as a double. Any gaps in r are filled. The row is then
// (r - center) * weight * scale, computed in double, and under cosine it is brought to unit length.
//
// Standard scaling takes each column's mean as its center and 1 / deviation as its weight. Without
// it the weights are 1, and the center and the scale, a power of two, round no fitted value:
// distinct rows stay distinct, and equal distances stay equal.
class VectorFeaturizer final : public Featurizer {
 public:
  struct Options {
    std::vector<double> offsets;
    Metric metric;
    ColumnScaling scaling = ColumnScaling::kNone;
    std::optional<GapFiller> gaps = std::nullopt;  // Without it, a gap is refused.
    // Standard scaling leaves a column uncentred, with this weight, unless the weight is 0.
    std::vector<double> fixed_weights = {};
  };

  // `rounded` holds r for each fitted vector, with no gaps.
  static StatusOr<VectorFeaturizer> Fit(MatrixView<float> rounded, Options options,
                                        const Context& context);
  // Returns one that has learnt nothing: it only brings vectors to unit length under cosine.
  static VectorFeaturizer Plain(size_t size, Metric metric) {
    return {metric, std::vector<double>(size)};
  }
  static StatusOr<VectorFeaturizer> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return InputKind::kVector; }
  FeatureTraits traits() const override { return {}; }
  Metric metric() const override { return metric_; }
  size_t size() const override { return center_.size(); }
  double scale() const override { return scale_; }

  Status Apply(Input input, Features& features) const override;
  void Invert(std::vector<float>& features) const override;

  // Writes r to `rounded`, which may be the vector's own memory.
  static void Round(Input vector, std::span<const double> offsets, std::span<float> rounded);
  static Matrix<float> RoundAll(const InputList& vectors, std::span<const double> offsets);
  // Turns r into features, in place. An error means that this vector has none.
  Status Scale(std::span<float> values) const;

 private:
  VectorFeaturizer(Metric metric, std::vector<double> offsets);

  void Standardize(MatrixView<float> rounded, std::span<const double> fixed_weights);

  Metric metric_;
  std::vector<double> offsets_;
  bool has_offsets_;
  std::vector<float> center_;
  std::vector<double> weights_;  // This is empty if all weights are 1.
  double scale_ = 1;
  std::optional<GapFiller> gaps_;
};

}  // namespace lowdim
