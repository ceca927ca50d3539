#include "core/retrieval/ranking.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/base/prefetch.h"
#include "core/retrieval/relevance.h"
#include "core/retrieval/term_query.h"

namespace lowdim {
namespace {

using Hits = std::vector<Hit>;

// The distance and the score that users see.
using Measure = std::pair<double, double>;

// `search` finds documents in one part, and `measure` converts what it ranks them by.
template <typename Search, typename Convert>
Hits Collect(const Selection& selection, const Search& search, const Convert& measure) {
  Hits hits;
  for (const Selection::Part& part : selection.parts()) {
    const std::vector<Neighbor> all_found = search(*part.segment, part);
    hits.reserve(hits.size() + all_found.size());
    for (const Neighbor& found : all_found) {
      const auto [distance, score] = measure(found.squared_distance);
      hits.push_back(HitOf({part.segment, found.row}, distance, score));
      // A reply needs each hit's document, and the waits for them can overlap.
      Prefetch(std::span(hits.back().document, 1), sizeof(Document));
    }
  }
  return hits;
}

auto Under(Metric metric, double scale = 1) {
  return [=](float squared_distance) {
    const double distance = ReportedDistance(metric, squared_distance) / scale;
    return Measure(distance, Score(metric, distance));
  };
}

StatusOr<Hits> ByTerms(const Selection& selection, const TermCounts& terms, size_t count, Ties ties,
                       Effort effort) {
  const TermQuery query = TermQuery::For(terms, selection.corpus(), TextUnit::kWholeText, effort);
  if (query.terms.empty()) return NoKnownWord();
  return Collect(
      selection,
      [&](const Segment& segment, const Selection::Part& part) {
        return BestScored(segment.terms()->Score(query.terms, query.mean_length), count, ties,
                          part.chosen);
      },
      [&](float minus_score) { return Measure(1 + minus_score / query.bound, -minus_score); });
}

// Returns at least the best `count`, in no order.
StatusOr<Hits> Candidates(const Selection& selection, const Probe& probe, SearchMode mode,
                          size_t count, Ties ties, Effort effort) {
  const CorpusRules& rules = selection.corpus().rules();
  if (mode == SearchMode::kInput && rules.traits.columns_are_terms) {
    return ByTerms(selection, probe.features.terms, count, ties, effort);
  }
  LOWDIM_RETURN_IF_ERROR(probe.unplaced);
  if (mode == SearchMode::kInput) {
    const auto search = [&](const Segment& segment, const Selection::Part& part) {
      return segment.inputs()->Search(probe.features.row(), count, ties, part.allowed(), effort);
    };
    return Collect(selection, search, Under(rules.input_metric, rules.input_scale));
  }
  if (mode == SearchMode::kHamming) {
    const std::vector<uint64_t> code = rules.coder.Encode(probe.coordinates);
    const auto search = [&](const Segment& segment, const Selection::Part& part) {
      return segment.codes().Search(code, count, ties, &part.placed);
    };
    return Collect(selection, search,
                   [&](double bits) { return Measure(bits, 1 - bits / rules.coder.bits()); });
  }
  const auto search = [&](const Segment& segment, const Selection::Part& part) {
    return segment.coordinates().Search(probe.coordinates, count, ties, part.allowed(), effort);
  };
  return Collect(selection, search, Under(rules.output_metric));
}

// Combines the rankings by reciprocal rank fusion. If one ranking has no answer, the other serves
// alone.
StatusOr<Hits> Fused(const Selection& selection, const Probe& probe, size_t count, Effort effort) {
  constexpr size_t kDepth = 100;
  constexpr double kDamping = 60;
  constexpr double kBestScore = 2 / (kDamping + 1);
  Hits fused;
  std::unordered_map<const Document*, size_t> place_of;
  Status failure;
  const bool fuses = selection.corpus().rules().fuses_embedding;
  for (const SearchMode mode : {SearchMode::kEmbedding, SearchMode::kInput}) {
    if (mode == SearchMode::kEmbedding && !fuses) continue;
    const StatusOr<Hits> hits =
        Rank(selection, probe, {.mode = mode, .count = std::max(count, kDepth), .effort = effort});
    if (!hits.ok() && (!fuses || !failure.ok())) return hits.status();
    failure.Update(hits.status());
    for (size_t i = 0; hits.ok() && i < hits->size(); ++i) {
      const Hit& hit = (*hits)[i];
      const auto [entry, is_new] = place_of.try_emplace(hit.document, fused.size());
      if (is_new) fused.push_back(HitOf({hit.segment, hit.number}, 0, 0));
      fused[entry->second].score += (fuses ? 1 : 2) / (kDamping + 1 + i);
    }
  }
  for (Hit& hit : fused) hit.distance = 1 - hit.score / kBestScore;
  return fused;
}

// Returns at least the best options.count hits, in no order.
StatusOr<Hits> FindHits(const Selection& selection, const Probe& probe,
                        const RankOptions& options) {
  if (options.mode == SearchMode::kHybrid)
    return Fused(selection, probe, options.count, options.effort);
  const bool is_relevance = options.mode == SearchMode::kRelevance;
  if (is_relevance && selection.corpus().rules().has_terms)
    return RankByRelevance(selection, probe, options);
  return Candidates(selection, probe, is_relevance ? SearchMode::kInput : options.mode,
                    options.count + (probe.self == nullptr ? 0 : 1),
                    options.keep_ties ? Ties::kKeep : Ties::kLowerRow, options.effort);
}

}  // namespace

Probe Probe::Of(const StoredDocument& stored) {
  const FeatureRow row = stored.segment->FeaturesOf(stored.number);
  Probe probe{.features = {.dense = {row.dense.begin(), row.dense.end()},
                           .sparse = {row.sparse.begin(), row.sparse.end()}},
              .coordinates = {stored.coordinates().begin(), stored.coordinates().end()},
              .self = &stored.document()};
  if (stored.segment->terms() != nullptr) {
    probe.features.terms = stored.segment->contents().terms[stored.number];
  }
  if (probe.coordinates.empty()) {
    probe.unplaced = Error(StatusCode::kFailedPrecondition, "the document has no place in the map");
  }
  return probe;
}

StatusOr<Hits> Rank(const Selection& selection, const Probe& probe, const RankOptions& options) {
  const Corpus& corpus = selection.corpus();
  if (NeedsMap(options.mode) && !corpus.rules().has_map) return NoMapYet();
  if (corpus.size() == 0) return Hits();
  RankOptions with_skipped = options;
  with_skipped.count += options.offset;
  LOWDIM_ASSIGN_OR_RETURN(Hits hits, FindHits(selection, probe, with_skipped));
  std::erase_if(hits, [&](const Hit& hit) {
    return hit.document == probe.self || hit.distance > options.max_distance;
  });
  std::ranges::sort(hits, [](const Hit& a, const Hit& b) {
    return std::tie(a.distance, a.document->id) < std::tie(b.distance, b.document->id);
  });
  size_t kept = std::min(with_skipped.count, hits.size());
  while (options.keep_ties && kept < hits.size() &&
         hits[kept].distance == hits[kept - 1].distance) {
    ++kept;
  }
  hits.resize(kept);
  hits.erase(hits.begin(), hits.begin() + std::min(options.offset, kept));
  return hits;
}

}  // namespace lowdim
