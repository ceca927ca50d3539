#include "core/classify/neighborhood.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/retrieval/term_rarity.h"

namespace lowdim {

ClassRow ClassRow::Of(const Features& features, const Corpus& corpus) {
  if (corpus.rules().traits.columns_are_terms) return OfTerms(features.terms, corpus);
  ClassRow row;
  row.borrowed_ = features.row();
  return row;
}

ClassRow ClassRow::Of(const StoredDocument& stored, const Corpus& corpus) {
  if (corpus.rules().traits.columns_are_terms) {
    return OfTerms(stored.segment->contents().terms[stored.number], corpus);
  }
  ClassRow row;
  row.borrowed_ = stored.segment->FeaturesOf(stored.number);
  return row;
}

// Rarity is that among the fitted documents, so a text keeps the row that the linear score was
// fitted to. Until a fit, it is that among the live ones.
ClassRow ClassRow::OfTerms(const TermCounts& terms, const Corpus& corpus) {
  const TermRarity& rarity = corpus.parts()[0].segment->terms()->rarity();
  ClassRow row;
  row.owned_.reserve(terms.size());
  const size_t documents = corpus.size();
  for (const auto& [term, count] : terms) {
    const float idf = corpus.rules().has_map
                          ? rarity.RarityOf(term)
                          : TermRarity::RarityOf(corpus.CountWith(term), documents);
    // The high bits keep the terms' order. A rare clash only joins two columns.
    const auto column = static_cast<uint32_t>(term >> 32);
    if (row.owned_.empty() || row.owned_.back().index != column) row.owned_.push_back({column, 0});
    row.owned_.back().value += TermRarity::Weigh(idf, count);
  }
  const auto length = static_cast<float>(std::sqrt(SquaredLength(row.owned_)));
  for (SparseEntry& entry : row.owned_) entry.value /= length;
  return row;
}

uint64_t ShuffleKey(const Document& document) {
  return XXH3_64bits(document.id.data(), document.id.size());
}

StatusOr<Neighborhood> Neighborhood::Find(const Selection& selection, const Probe& probe,
                                          size_t count) {
  LOWDIM_ASSIGN_OR_RETURN(
      std::vector<Hit> hits,
      Rank(selection, probe, {.count = count, .keep_ties = true, .effort = {.is_rough = true}}));
  if (hits.empty())
    return Error(StatusCode::kFailedPrecondition, "no labelled document matches it");
  const Corpus& corpus = selection.corpus();
  const CorpusRules& rules = corpus.rules();
  Neighborhood around{.query = ClassRow::Of(probe.features, corpus), .nearest = hits[0]};
  if (!rules.traits.columns_are_terms)
    count = std::max<size_t>(count, std::ranges::count(hits, 0, &Hit::distance));
  const auto order_of = [](const Hit& hit) {
    return std::pair(hit.distance, ShuffleKey(*hit.document));
  };
  if (hits.size() > count) std::ranges::partial_sort(hits, hits.begin() + count, {}, order_of);
  for (const Hit& hit : std::span(hits).first(std::min(count, hits.size()))) {
    const StoredDocument stored{hit.segment, hit.number};
    ClassRow row = ClassRow::Of(stored, corpus);
    const double squared_distance =
        rules.traits.columns_are_terms
            ? SquaredDistance(around.query.view(), row.view())
            : SquaredFromReported(rules.input_metric, hit.distance * rules.input_scale);
    if (squared_distance == 0) {
      around.copies.push_back(stored);
    } else {
      around.others.push_back({stored, std::move(row), squared_distance});
    }
  }
  std::ranges::stable_sort(around.others, {}, &Member::squared_distance);
  return around;
}

StatusOr<Neighborhood> Neighborhood::FindLeftOut(const Selection& selection, const Probe& stored) {
  for (size_t count = kNeighborhoodSize;;) {
    LOWDIM_ASSIGN_OR_RETURN(Neighborhood around, Find(selection, stored, count));
    const bool has_all = around.copies.size() + around.others.size() < count;
    if (!has_all && 4 * around.others.size() < 3 * kNeighborhoodSize) {
      count = std::max(4 * count, around.copies.size() + kNeighborhoodSize);
      continue;
    }
    if (around.others.size() > kNeighborhoodSize) {
      around.others.erase(around.others.begin() + kNeighborhoodSize, around.others.end());
    }
    return around;
  }
}

}  // namespace lowdim
