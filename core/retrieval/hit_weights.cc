#include "core/retrieval/hit_weights.h"

#include <cmath>

#include "core/neighbors/weights.h"
#include "core/retrieval/spread.h"

namespace lowdim {
namespace {

// Row 0 is the probe's, and the hits follow. Only the lower triangle need be set.
Matrix<double> DistancesAmong(const Probe& probe, std::span<const Hit> hits,
                              const CorpusRules& rules) {
  if (rules.has_terms && probe.features.dense.empty()) {
    std::vector<const TermCounts*> texts = {&probe.features.terms};
    for (const Hit& hit : hits) texts.push_back(&hit.segment->contents().terms[hit.number]);
    return DistancesBetween(texts, rules.function_terms);
  }
  std::vector<FeatureRow> rows = {probe.features.row()};
  for (const Hit& hit : hits) rows.push_back(hit.segment->FeaturesOf(hit.number));
  Matrix<double> distances(rows.size(), rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const bool are_alike = rows[i].dense.size() == rows[j].dense.size();
      distances[i][j] = are_alike ? SquaredDistance(rows[i], rows[j]) : INFINITY;
    }
  }
  return distances;
}

}  // namespace

std::vector<std::optional<double>> WeighHits(const Probe& probe, std::span<const Hit> hits,
                                             const CorpusRules& rules) {
  const Matrix<double> distances = DistancesAmong(probe, hits, rules);
  std::vector<size_t> rows;
  for (size_t row = 1; row <= hits.size(); ++row) {
    if (std::isfinite(distances[row][0])) rows.push_back(row);
  }
  std::vector<std::optional<double>> weights(hits.size());
  const size_t k = rows.size();
  if (k == 0) return weights;
  std::vector<double> gram(k * k);
  for (size_t i = 0; i < k; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      gram[i * k + j] =
          GramEntry(distances[rows[i]][0], distances[rows[j]][0], distances[rows[i]][rows[j]]);
    }
  }
  const LocalFit fit = SolveWeights(gram.data(), k, kUsualRegularization);
  for (size_t i = 0; i < k; ++i) {
    if (std::isfinite(fit.weights[i])) weights[rows[i] - 1] = fit.weights[i];
  }
  return weights;
}

}  // namespace lowdim
