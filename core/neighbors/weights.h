#pragma once

#include <span>
#include <vector>

#include "core/base/feature_rows.h"

namespace lowdim {

inline constexpr double kMinRegularization = 1e-10;  // This is well above the rounding error in G.
inline constexpr double kMaxRegularization = 1e3;

// A method that does not choose its own weights uses these. Stored documents hold a novelty for
// them, so they must not change.
inline constexpr size_t kUsualNeighbors = 12;
inline constexpr double kUsualRegularization = 1e-3;

struct LocalFit {
  std::vector<double> weights;  // There is one for each neighbour, and they sum to 1.
  double residual = 0;          // |x - sum w_j x_j|
};

// Returns the weights that best rebuild x from its k neighbours x_j (Roweis and Saul, 2000).
//
// Let C (k x D) hold the rows x_j - x, and G = C C'. If the weights sum to 1, the error is
// |x - sum w_j x_j|^2 = w' G w. G is singular when k > D, so the sum minimised is
//
//   w' (G + r I) w,   r = regularization * trace(G),   or plain regularization if the trace is 0.
//
// A Lagrange multiplier gives w = u / (1' u) with (G + r I) u = 1, and the minimum is 1 / (1' u).
LocalFit FitWeights(const FeatureRow& x, FeatureRows rows, std::span<const RowId> neighbors,
                    double regularization);

// Writes the lower triangle of G, row by row, into k x k values.
void FillGram(const FeatureRow& x, FeatureRows rows, std::span<const RowId> neighbors,
              double* gram);

// Works like FitWeights, but starts from the triangle that FillGram wrote, and overwrites it.
LocalFit SolveWeights(double* gram, size_t k, double regularization);

// sum = sum over j of weights[j] * rows[neighbors[j]].
void Combine(std::span<const double> weights, FeatureRows rows, std::span<const RowId> neighbors,
             std::span<float> sum);

// Finds the point m that minimises the sum over j of weights[j]^2 |m - points[neighbors[j]]|, with
// negative weights taken as 0. The square favours the few neighbours that do most of the
// rebuilding. Weiszfeld's iteration starts at the weighted mean, and then takes the mean again with
// each weight divided by its point's distance from the last one.
void WeightedMedian(std::span<const double> weights, MatrixView<float> points,
                    std::span<const RowId> neighbors, std::span<float> median);

}  // namespace lowdim
