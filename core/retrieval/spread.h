// Documents that resemble each other tend to answer the same queries. So a hit takes a part of its
// score from the other hits that rebuild it best (compare Diaz, 2005):
//
//   f' = (1 - a) f + a W f,
//
// where row i of W holds the weights (weights.h) that rebuild hit i from its 10 nearest among the
// hits. With both terms and vectors, W is the mean of the weights in the two spaces. A text's row
// of terms is its TF-IDF among the hits, at length 1.
//
// The weights are found anew for each query. That ranks as well as weights over the whole corpus,
// and no write can leave them stale.
#pragma once

#include <span>
#include <vector>

#include "core/base/feature_rows.h"
#include "core/base/matrix.h"
#include "core/features/text/term_counts.h"

namespace lowdim {

inline constexpr size_t kSpreadNeighbors = 10;

// These return the squared distances between all pairs. `ignored` must be in ascending order.
Matrix<double> DistancesBetween(std::span<const TermCounts* const> texts,
                                std::span<const TermId> ignored);
// A vector may be empty, and is then infinitely far from all others.
Matrix<double> DistancesBetween(std::span<const FeatureRow> vectors);

// Returns (a - x).(b - x), given the squares of |a - x|, |b - x| and |a - b|.
inline double GramEntry(double to_a, double to_b, double between) {
  return (to_a + to_b - between) / 2;
}

// Returns W f. A hit with too few neighbours keeps its score.
std::vector<double> RebuildScores(MatrixView<double> squared_distances,
                                  std::span<const double> scores);

}  // namespace lowdim
