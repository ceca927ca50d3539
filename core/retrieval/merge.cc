#include "core/retrieval/merge.h"

#include <algorithm>
#include <map>
#include <utility>

namespace lowdim {
namespace {

constexpr size_t kSegmentsPerMerge = 8;
constexpr size_t kFirstTierLimit = 2048;

size_t TierOf(size_t documents) {
  size_t tier = 0;
  for (size_t limit = kFirstTierLimit; documents >= limit; limit *= kSegmentsPerMerge) ++tier;
  return tier;
}

// `tier` is the tier that the merge would lead to.
MergeSize SizeOf(size_t tier) { return tier <= 1 ? MergeSize::kSmall : MergeSize::kLarge; }

}  // namespace

std::vector<Corpus::Part> PlanMerge(const Corpus& corpus, MergeSize size) {
  const std::span<const Corpus::Part> written = corpus.parts().subspan(1);
  std::map<size_t, std::vector<Corpus::Part>> tiers;
  for (const Corpus::Part& part : written) tiers[TierOf(part.size)].push_back(part);
  for (auto& [tier, parts] : tiers) {
    if (parts.size() >= kSegmentsPerMerge && SizeOf(tier + 1) == size) return std::move(parts);
  }
  for (const Corpus::Part& part : written) {
    const bool is_hollow = 3 * part.size <= 2 * part.segment->size();
    if ((is_hollow || part.segment->wants_index()) && SizeOf(TierOf(part.size)) == size)
      return {part};
  }
  return {};
}

StatusOr<Placements> CopyLive(std::span<const Corpus::Part> parts, const CorpusRules& rules,
                              std::vector<FeatureRow>& features) {
  std::vector<StoredDocument> sources;
  for (const Corpus::Part& part : parts) {
    part.live->ForEach([&](size_t i) { sources.push_back({part.segment.get(), i}); });
  }
  Placements all{.coordinates = {sources.size(), rules.dim}};
  all.documents.reserve(sources.size());
  std::vector<FeatureRow> of_passages;
  for (const StoredDocument& source : sources) {
    const Placements& from = source.segment->contents();
    std::ranges::copy(source.coordinates(), all.coordinates[all.documents.size()].begin());
    all.documents.push_back(source.document());
    all.row_of.push_back(from.row_of[source.number]);
    all.novelty.push_back(source.novelty());
    features.push_back(source.segment->FeaturesOf(source.number));
    if (!rules.has_terms) continue;
    all.texts.emplace_back(source.text());
    all.terms.push_back(from.terms[source.number]);
    const PassageIndex& passages = *source.segment->passages();
    for (const RowId entry : passages.TermsOf(source.number))
      all.passages.terms.push_back(from.passages.terms[entry]);
    for (const RowId entry : passages.RowsOf(source.number))
      of_passages.push_back(passages.VectorAt(entry));
    all.passages.document_of_terms.resize(all.passages.terms.size(), all.terms.size() - 1);
    all.passages.document_of_row.resize(of_passages.size(), all.terms.size() - 1);
  }
  LOWDIM_RETURN_IF_ERROR(all.passages.SetRows(of_passages));
  return all;
}

uint64_t BytesToMerge(std::span<const Corpus::Part> parts) {
  constexpr uint64_t kGraphBytesPerRow = 400;
  uint64_t bytes = 0;
  for (const Corpus::Part& part : parts) {
    bytes += part.LiveFootprint().peak();
    if (part.segment->inputs() == nullptr) continue;
    bytes += part.segment->contents().rows.store->bytes_in_file();
    const size_t cols = part.segment->contents().rows.store->rows().dense().cols();
    const size_t passages = part.segment->contents().passages.row_of.size();
    bytes += (part.size + passages) * (kGraphBytesPerRow + cols);
  }
  return bytes;
}

StatusOr<std::shared_ptr<const Segment>> Merge(std::span<const Corpus::Part> parts,
                                               const CorpusRules& rules, const Context& context) {
  std::vector<FeatureRow> features;
  LOWDIM_ASSIGN_OR_RETURN(Placements all, CopyLive(parts, rules, features));
  LOWDIM_RETURN_IF_ERROR(all.SetRows(features, rules, &context));
  LOWDIM_RETURN_IF_ERROR(all.IndexPoints(rules, context));
  LOWDIM_RETURN_IF_ERROR(all.passages.BuildIndex(rules, context));
  return std::make_shared<Segment>(std::move(all), rules);
}

}  // namespace lowdim
