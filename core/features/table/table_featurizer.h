#pragma once

#include <utility>

#include "core/features/table/coding.h"
#include "core/features/vector_featurizer.h"

namespace lowdim {

// Codes a row of a table as a dense vector, and then fills and scales that like any other.
class TableFeaturizer final : public Featurizer {
 public:
  TableFeaturizer(TableCoding coding, VectorFeaturizer scaler)
      : coding_(std::move(coding)), scaler_(std::move(scaler)) {}

  static StatusOr<TableFeaturizer> Load(const Columns& columns, SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return InputKind::kTable; }
  FeatureTraits traits() const override { return {}; }
  Metric metric() const override { return scaler_.metric(); }
  size_t size() const override { return scaler_.size(); }
  double scale() const override { return scaler_.scale(); }
  size_t input_size() const override { return names().size(); }
  std::span<const std::string> names() const override { return coding_.decoded_names(); }
  std::span<const std::string> coded_names() const override { return coding_.names(); }

  std::unique_ptr<Featurizer> WithOnlyWordsOf(const LiveDocuments& live) const override;

  Status Apply(Input input, Features& features) const override;
  void Invert(std::vector<float>& features) const override {
    scaler_.Invert(features);
    features = coding_.Decode(features);
  }

 private:
  TableCoding coding_;
  VectorFeaturizer scaler_;
};

// Returns the coded form of a sample of the rows, from which their offsets can be found.
InputList CodeSample(const Records& rows, const TableCoding& coding);

// Codes and rounds each row, as VectorFeaturizer::Round does. A row with no values is all gaps.
StatusOr<Matrix<float>> CodeAll(const Records& rows, const TableCoding& coding,
                                std::span<const double> offsets, const Context& context);

}  // namespace lowdim
