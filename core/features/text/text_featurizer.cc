#include "core/features/text/text_featurizer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/features/scaling.h"
#include "core/features/text/vocabulary.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "lowdim/v1/spec.pb.h"

namespace lowdim {

TextFeaturizer::TextFeaturizer(Metric metric, std::vector<std::string> vocabulary, bool uses_idf,
                               std::vector<float> idf)
    : scaler_(metric, vocabulary.size(), 1),
      vocabulary_(std::move(vocabulary)),
      uses_idf_(uses_idf),
      idf_(std::move(idf)) {
  for (uint32_t col = 0; col < vocabulary_.size(); ++col)
    column_of_[IdOfTerm(vocabulary_[col])] = col;
}

StatusOr<std::unique_ptr<TextFeaturizer>> TextFeaturizer::Fit(
    const InputList& texts, const Analyzer& analyzer, const v1::TextOptions& resolved,
    Metric metric, std::vector<TermCounts>& terms, const Context& context,
    const MemoryBudget& memory) {
  LOWDIM_ASSIGN_OR_RETURN(
      const std::vector<VocabularyTerm> chosen,
      ChooseVocabulary(texts, analyzer, resolved.vocabulary_size(), terms, memory, context));
  if (chosen.empty()) {
    return InvalidArgument(
        "the texts have no words, only punctuation, function words and words that are left out");
  }
  std::vector<std::string> vocabulary;
  std::vector<float> idf;
  for (const VocabularyTerm& usage : chosen) {
    vocabulary.emplace_back(usage.name);
    idf.push_back(static_cast<float>(1 + std::log((1.0 + texts.size()) / (1.0 + usage.texts))));
  }
  const bool uses_idf = resolved.weighting() == v1::TERM_WEIGHTING_TF_IDF;
  return std::make_unique<TextFeaturizer>(metric, std::move(vocabulary), uses_idf, std::move(idf));
}

StatusOr<std::unique_ptr<TextFeaturizer>> TextFeaturizer::Load(Metric metric,
                                                               SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const bool uses_idf, reader.ReadEnum("text.weighting", true));
  LOWDIM_ASSIGN_OR_RETURN(auto vocabulary, reader.ReadStrings("text.vocabulary"));
  LOWDIM_ASSIGN_OR_RETURN(auto idf, reader.ReadList<float>("text.rarity"));
  if (vocabulary.empty() || idf.size() != vocabulary.size()) {
    return reader.Damaged("does not fit the vocabulary");
  }
  return std::make_unique<TextFeaturizer>(metric, std::move(vocabulary), uses_idf, std::move(idf));
}

void TextFeaturizer::Save(SectionWriter& writer) const {
  writer.WriteEnum("text.weighting", uses_idf_);
  writer.WriteStrings("text.vocabulary", vocabulary_);
  writer.WriteList("text.rarity", idf_);
}

std::unique_ptr<Featurizer> TextFeaturizer::WithOnlyWordsOf(const LiveDocuments& live) const {
  std::vector<std::string> vocabulary = vocabulary_;
  for (std::string& term : vocabulary) {
    if (!live.have_term(IdOfTerm(term)))
      term.clear();  // Its column stays, since the map is built on it.
  }
  return std::make_unique<TextFeaturizer>(metric(), std::move(vocabulary), uses_idf_, idf_);
}

Status TextFeaturizer::Apply(Input /*input*/, Features& features) const {
  return Weigh(features.terms, features.sparse);
}

size_t TextFeaturizer::CountKnown(const TermCounts& terms) const {
  return std::ranges::count_if(terms,
                               [&](const TermCount& one) { return column_of_.contains(one.term); });
}

Status TextFeaturizer::Weigh(const TermCounts& terms, std::vector<SparseEntry>& row) const {
  std::vector<SparseEntry> weights;
  for (const auto& [term, count] : terms) {
    const auto known = column_of_.find(term);
    if (known == column_of_.end()) continue;
    const uint32_t col = known->second;
    const double weight =
        uses_idf_ ? (1 + std::log(count)) * idf_[col] : static_cast<double>(count);
    weights.push_back({col, Narrowed(weight)});
  }
  if (weights.empty()) {
    return Error(StatusCode::kFailedPrecondition, "the text has no word that the map knows");
  }
  std::ranges::sort(weights, {}, &SparseEntry::index);
  return scaler_.Scale(weights, row);
}

}  // namespace lowdim
