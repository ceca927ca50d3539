#pragma once

#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/features/metric.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// Turns a dense vector into a feature row whose squared distances are safe in single precision.
//
// Under cosine the row is scaled to unit length. Under Euclidean distance it is
// (x - center) * scale, computed in double. The center and the scale, a power of two, are chosen so
// that no fitted value is rounded: distinct rows stay distinct, and equal distances stay equal.
// Immutable, and so thread-safe.
class VectorFeaturizer {
 public:
  // Every value must be finite.
  static StatusOr<VectorFeaturizer> Fit(MatrixView<float> vectors, Metric metric,
                                        const Context& context);
  static StatusOr<VectorFeaturizer> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  size_t size() const { return center_.size(); }
  Metric metric() const { return metric_; }

  // An error means that this vector has no features. `features` may be `vector` itself.
  Status Apply(std::span<const float> vector, std::span<float> features) const;
  // Back to the units of the input, in place. Under cosine only the direction is known.
  void Invert(std::span<float> features) const;
  // The distance between two inputs, from the squared distance between their features.
  double InputDistance(float squared_distance) const;

 private:
  VectorFeaturizer(Metric metric, std::vector<float> center, double scale);

  Metric metric_;
  std::vector<float> center_;
  double scale_;
};

}  // namespace lowdim
