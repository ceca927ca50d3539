#include "core/retrieval/spread.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/row_lists.h"
#include "core/neighbors/weights.h"

namespace lowdim {

// The texts are listed by term, so that only those that share one are multiplied.
Matrix<double> DistancesBetween(std::span<const TermCounts* const> texts,
                                std::span<const TermId> ignored) {
  struct Entry {
    RowId column;
    RowId text;
    double weight;
  };
  const size_t size = texts.size();
  absl::flat_hash_map<TermId, RowId> column_of;
  column_of.reserve(ignored.size() + 64 * size);
  for (const TermId term : ignored) column_of.try_emplace(term, column_of.size());
  const size_t first_column = column_of.size();
  std::vector<Entry> entries;
  for (RowId text = 0; text < size; ++text) {
    for (const auto& [term, count] : *texts[text]) {
      const RowId column = column_of.try_emplace(term, column_of.size()).first->second;
      if (column >= first_column)
        entries.push_back({column, text, count == 1 ? 1 : 1 + std::log(count)});
    }
  }
  const RowLists by_term = RowLists::FromPairs(column_of.size(), [&](const auto& add) {
    for (size_t i = 0; i < entries.size(); ++i) add(entries[i].column, i);
  });
  std::vector<double> squared_rarity(size + 1);
  for (size_t with = 1; with <= size; ++with)
    squared_rarity[with] = std::pow(std::log1p(1.0 * size / with), 2);

  Matrix<double> products(size, size);
  for (size_t column = first_column; column < by_term.size(); ++column) {
    const std::span<const RowId> list = by_term[column];
    for (size_t i = 0; i < list.size(); ++i) {
      const Entry& one = entries[list[i]];
      const double weight = one.weight * squared_rarity[list.size()];
      for (const RowId other : list.first(i + 1))
        products[one.text][entries[other].text] += weight * entries[other].weight;
    }
  }
  Matrix<double> distances(size, size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < i; ++j) {
      const double lengths = std::sqrt(products[i][i] * products[j][j]);
      distances[i][j] = distances[j][i] =
          lengths > 0 ? std::max(0.0, 2 - 2 * products[i][j] / lengths) : INFINITY;
    }
  }
  return distances;
}

Matrix<double> DistancesBetween(std::span<const FeatureRow> vectors) {
  Matrix<double> distances(vectors.size(), vectors.size());
  for (size_t i = 0; i < vectors.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const bool has_both = !vectors[i].dense.empty() && !vectors[j].dense.empty();
      distances[i][j] = distances[j][i] =
          has_both ? SquaredDistance(vectors[i], vectors[j]) : INFINITY;
    }
  }
  return distances;
}

std::vector<double> RebuildScores(MatrixView<double> squared_distances,
                                  std::span<const double> scores) {
  constexpr double kRegularization = 0.1;
  std::vector<double> rebuilt(scores.begin(), scores.end());
  std::vector<std::pair<double, size_t>> nearest;
  for (size_t hit = 0; hit < scores.size(); ++hit) {
    nearest.clear();
    for (size_t other = 0; other < scores.size(); ++other) {
      const double distance = squared_distances[hit][other];
      if (other != hit && std::isfinite(distance)) nearest.emplace_back(distance, other);
    }
    if (nearest.size() < kSpreadNeighbors) continue;
    std::ranges::partial_sort(nearest, nearest.begin() + kSpreadNeighbors);
    std::array<double, kSpreadNeighbors * kSpreadNeighbors> gram = {};
    for (size_t i = 0; i < kSpreadNeighbors; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        const double between = squared_distances[nearest[i].second][nearest[j].second];
        gram[i * kSpreadNeighbors + j] = GramEntry(nearest[i].first, nearest[j].first, between);
      }
    }
    const LocalFit fit = SolveWeights(gram.data(), kSpreadNeighbors, kRegularization);
    double sum = 0;
    for (size_t i = 0; i < kSpreadNeighbors; ++i) sum += fit.weights[i] * scores[nearest[i].second];
    if (std::isfinite(sum)) rebuilt[hit] = sum;
  }
  return rebuilt;
}

}  // namespace lowdim
