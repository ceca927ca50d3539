// Counts, such as of genes in cells, differ mostly by each row's total and by a few large values.
// So a count c in a row with total t becomes
//
//   x = ln(1 + c m / t),  where m is the median total of the fitted rows.
//
// Zeros stay zeros. Among thousands of columns the noise of counting still outweighs all else in a
// distance, so the features are usually the leading principal components V'(x - mean).
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/features/sparse_featurizer.h"

namespace lowdim {

// It takes dense vectors, in which a gap counts as 0, or sparse ones.
class CountFeaturizer final : public Featurizer {
 public:
  // The result has no components yet. Its features are x, and sparse.
  static CountFeaturizer Fit(const InputList& counts, size_t least_size, Metric metric);
  // `axes` is V, with a row for each column of counts.
  CountFeaturizer WithComponents(std::vector<float> mean, Matrix<float> axes) const;

  static StatusOr<CountFeaturizer> Load(InputKind kind, SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return kind_; }
  FeatureTraits traits() const override {
    return {.is_sparse = components_ == nullptr, .has_own_units = false};
  }
  Metric metric() const override { return scaler_.metric(); }
  size_t size() const override { return components_ ? components_->axes.cols() : input_size(); }
  size_t input_size() const override { return scaler_.size(); }

  Status Apply(Input input, Features& features) const override;
  // Writes the components of a sparse row of features. There must be components.
  Status Project(SparseRow logarithms, std::span<float> components) const;
  // Gives counts whose total is about m.
  void Invert(std::vector<float>& features) const override;

 private:
  struct Components {
    std::vector<float> mean;
    Matrix<float> axes;
    std::vector<double> center = {};  // This is V'mean.
  };

  CountFeaturizer(InputKind kind, double total, SparseFeaturizer scaler)
      : kind_(kind), total_(total), scaler_(std::move(scaler)) {}

  InputKind kind_;
  double total_;
  SparseFeaturizer scaler_;  // Its scale is 1, since logarithms are never extreme.
  std::shared_ptr<const Components> components_;
};

}  // namespace lowdim
