#include "core/retrieval/relevance.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <unordered_map>

#include "core/retrieval/spread.h"
#include "core/retrieval/term_query.h"

namespace lowdim {
namespace {

constexpr size_t kFusedHits = 100;
constexpr size_t kSpreadHits = 50;
constexpr double kUsualSpread = 0.4;

// Returns the best `count` hits with their scores, the best first.
using Ranking = std::function<std::vector<Hit>(size_t count)>;

void KeepBest(size_t count, std::vector<Hit>& hits) {
  std::ranges::sort(hits, [](const Hit& a, const Hit& b) {
    return std::tie(b.score, a.document->id) < std::tie(a.score, b.document->id);
  });
  hits.resize(std::min(count, hits.size()));
}

// `search` finds documents in one part, and `score` converts what it ranks them by.
template <typename Search, typename ToScore>
Ranking RankingOf(const Selection& selection, const Probe& probe, Search search, ToScore score) {
  return [=, &selection, &probe](size_t count) {
    std::vector<Hit> hits;
    for (const Selection::Part& part : selection.parts()) {
      for (const Neighbor& found : search(part, count + 1)) {
        const Hit hit = HitOf({part.segment, found.row}, 0, score(found.squared_distance));
        if (hit.document != probe.self) hits.push_back(hit);
      }
    }
    KeepBest(count, hits);
    return hits;
  };
}

Ranking ByWords(const Selection& selection, const Probe& probe, const TermQuery& query) {
  const auto search = [&query](const Selection::Part& part, size_t count) {
    return BestScored(part.segment->passages()->Score(query.terms, query.mean_length), count,
                      Ties::kLowerRow, part.chosen);
  };
  return RankingOf(selection, probe, search, std::negate());
}

Ranking ByVector(const Selection& selection, const Probe& probe, Effort effort) {
  const auto search = [&probe, effort](const Selection::Part& part, size_t count) {
    return part.segment->passages()->Search(probe.features.row(), count, part.placed, effort);
  };
  const auto score = [metric = selection.corpus().rules().input_metric](float squared_distance) {
    return Score(metric, ReportedDistance(metric, squared_distance));
  };
  return RankingOf(selection, probe, search, score);
}

// One of the rankings that are fused.
struct Source {
  Source(Ranking all, double share)
      : ranking(std::move(all)), head(ranking(kFusedHits)), weight(share) {}

  double best() const { return head.empty() ? 0 : head[0].score; }

  // Among a few documents the last may be as good as the first, so it does not set the floor.
  double Scaled(double score) const {
    const double last = head.back().score;
    const double floor = head.size() < kFusedHits ? std::min(0.0, last) : last;
    if (best() == floor) return weight * (score == floor ? 1 : score - floor);
    return weight * (score - floor) / (best() - floor);
  }

  Ranking ranking;
  std::vector<Hit> head;
  double weight;
};

std::vector<Source> Weighed(Ranking by_words, Ranking by_vector, double full_match,
                            double vector_weight) {
  Source words(std::move(by_words), 1);
  const double coverage = words.best() < full_match ? words.best() / full_match : 1;
  const double lead = 1 - (words.head.size() > 1 ? words.Scaled(words.head[1].score) : 0);
  words.weight = (1 - vector_weight) * coverage * (1 + lead);
  const double sum = std::max(1.0, words.weight + vector_weight);
  words.weight /= sum;
  return {std::move(words), Source(std::move(by_vector), vector_weight / sum)};
}

std::vector<Hit> Fuse(std::span<const Source> sources, size_t count) {
  std::vector<Hit> fused;
  std::unordered_map<const Document*, size_t> place_of;
  const auto entry_for = [&](const Hit& hit, double start) {
    const auto [entry, is_new] = place_of.try_emplace(hit.document, fused.size());
    if (is_new) fused.push_back(HitOf({hit.segment, hit.number}, 0, start));
    return entry->second;
  };
  for (const Source& source : sources) {
    for (const Hit& hit : source.head) fused[entry_for(hit, 0)].score += source.Scaled(hit.score);
  }
  const size_t heads = fused.size();
  for (const Source& source : sources) {
    if (count < kFusedHits || source.head.size() < kFusedHits) continue;
    for (const Hit& hit : source.ranking(count)) {
      constexpr double kJustBelowZero = -1e-9;
      const double score = std::min(kJustBelowZero, source.Scaled(hit.score));
      if (const size_t place = entry_for(hit, score); place >= heads)
        fused[place].score = std::max(fused[place].score, score);
    }
  }
  KeepBest(count, fused);
  return fused;
}

// Returns the terms of the hit's best passage.
const TermCounts& TermsThatMatch(const Hit& hit, const TermQuery& query) {
  const Placements& contents = hit.segment->contents();
  const TermCounts* best = &contents.terms[hit.number];
  double best_score = -1;
  for (const RowId entry : hit.segment->passages()->TermsOf(hit.number)) {
    const TermCounts& terms = contents.passages.terms[entry];
    const double score = Bm25Score(query.terms, query.mean_length, terms);
    if (score <= best_score) continue;
    best_score = score;
    best = &terms;
  }
  return *best;
}

// The hits must be in order. No score leaves their range, so they stay ahead of any later hit.
void Spread(std::span<Hit> hits, double share, const TermQuery& query, bool uses_vectors,
            const CorpusRules& rules) {
  // Among so few, a hit's nearest are most of the others, alike or not.
  if (share == 0 || hits.size() <= 2 * kSpreadNeighbors) return;
  std::vector<double> scores;
  std::vector<const TermCounts*> texts;
  std::vector<FeatureRow> vectors;
  for (const Hit& hit : hits) {
    scores.push_back(hit.score);
    texts.push_back(&TermsThatMatch(hit, query));
    vectors.push_back(hit.segment->FeaturesOf(hit.number));
  }
  const std::vector<double> by_terms =
      RebuildScores(DistancesBetween(texts, rules.function_terms).view(), scores);
  const std::vector<double> by_vectors =
      uses_vectors ? RebuildScores(DistancesBetween(vectors).view(), scores) : by_terms;
  for (size_t i = 0; i < hits.size(); ++i) {
    const double rebuilt = std::clamp((by_terms[i] + by_vectors[i]) / 2, scores.back(), scores[0]);
    hits[i].score += share * (rebuilt - scores[i]);
  }
}

}  // namespace

StatusOr<std::vector<Hit>> RankByRelevance(const Selection& selection, const Probe& probe,
                                           const RankOptions& options) {
  const CorpusRules& rules = selection.corpus().rules();
  const bool uses_vectors =
      rules.has_terms_and_vectors() && probe.unplaced.ok() && options.vector_weight > 0;
  const bool wants_words =
      !uses_vectors || (options.vector_weight < 1 && !probe.features.terms.empty());
  const TermQuery query =
      wants_words ? TermQuery::For(probe.features.terms, selection.corpus(), TextUnit::kPassage)
                  : TermQuery();
  if (!uses_vectors && query.terms.empty()) return NoKnownWord();

  const size_t count = std::max(options.count, kSpreadHits);
  std::vector<Hit> hits;
  if (uses_vectors && wants_words) {
    hits =
        Fuse(Weighed(ByWords(selection, probe, query), ByVector(selection, probe, options.effort),
                     query.full_match, options.vector_weight),
             count);
  } else {
    hits = uses_vectors ? ByVector(selection, probe, options.effort)(count)
                        : ByWords(selection, probe, query)(count);
  }
  Spread(std::span(hits).first(std::min(hits.size(), kSpreadHits)),
         options.spread.value_or(wants_words ? kUsualSpread : 0), query, uses_vectors, rules);
  for (Hit& hit : hits) {
    const bool is_euclidean = !wants_words && rules.input_metric == Metric::kEuclidean;
    const double distance =
        is_euclidean ? 1 / hit.score - 1 : 1 - hit.score / (uses_vectors ? 1 : query.bound);
    hit.distance = std::max(0.0, distance);
  }
  return hits;
}

}  // namespace lowdim
