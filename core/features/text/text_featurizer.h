#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/context.h"
#include "core/base/memory_budget.h"
#include "core/features/featurizer.h"
#include "core/features/sparse_featurizer.h"
#include "core/features/text/analyzer.h"

namespace lowdim {

// Turns a text into a sparse row of term weights. Column j is the j-th most frequent term of the
// training texts, function words aside; of equally frequent terms, the first in byte order wins.
class TextFeaturizer final : public Featurizer {
 public:
  // A term that a text has c times weighs c, or with `uses_idf` (1 + ln c) times its entry in
  // `idf`.
  TextFeaturizer(Metric metric, std::vector<std::string> vocabulary, bool uses_idf,
                 std::vector<float> idf);

  // Fits the vocabulary. It also fills `terms` with the terms of each text, so that none is
  // analysed twice.
  static StatusOr<std::unique_ptr<TextFeaturizer>> Fit(
      const InputList& texts, const Analyzer& analyzer, const v1::TextOptions& resolved,
      Metric metric, std::vector<TermCounts>& terms, const Context& context,
      const MemoryBudget& memory = {});
  static StatusOr<std::unique_ptr<TextFeaturizer>> Load(Metric metric, SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return InputKind::kText; }
  FeatureTraits traits() const override {
    return {.is_sparse = true, .columns_are_terms = true, .has_own_units = false};
  }
  Metric metric() const override { return scaler_.metric(); }
  size_t size() const override { return vocabulary_.size(); }
  std::span<const std::string> names() const override { return vocabulary_; }

  std::unique_ptr<Featurizer> WithOnlyWordsOf(const LiveDocuments& live) const override;
  Status Apply(Input input, Features& features) const override;
  void Invert(std::vector<float>& features) const override { scaler_.Invert(features); }

  // Returns how many of the terms are in the vocabulary.
  size_t CountKnown(const TermCounts& terms) const;
  Status Weigh(const TermCounts& terms, std::vector<SparseEntry>& row) const;

 private:
  SparseFeaturizer scaler_;
  std::vector<std::string> vocabulary_;
  bool uses_idf_;
  std::vector<float> idf_;
  std::unordered_map<TermId, uint32_t> column_of_;
};

}  // namespace lowdim
