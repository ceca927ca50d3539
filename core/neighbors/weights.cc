#include "core/neighbors/weights.h"

#include <absl/container/flat_hash_map.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/base/kernels.h"
#include "core/eigen/dense.h"
#include "core/features/scaling.h"

namespace lowdim {

// Sparse rows are first made dense on the few columns that any of them uses.
void FillGram(const FeatureRow& x, FeatureRows rows, std::span<const RowId> neighbors,
              double* gram) {
  std::vector<const float*> points(neighbors.size());
  if (!rows.is_sparse()) {
    for (size_t j = 0; j < points.size(); ++j) points[j] = rows.dense()[neighbors[j]].data();
    CenteredGram(x.dense, points, gram);
    return;
  }
  const auto row_at = [&](size_t j) {
    return j < points.size() ? rows.sparse()[neighbors[j]] : x.sparse;
  };
  absl::flat_hash_map<uint32_t, uint32_t> place_of;
  std::vector<uint32_t> places;
  for (size_t j = 0; j <= points.size(); ++j) {
    for (const SparseEntry& entry : row_at(j)) {
      places.push_back(place_of.try_emplace(entry.index, place_of.size()).first->second);
    }
  }
  Matrix<float> dense(points.size() + 1, place_of.size());
  auto place = places.begin();
  for (size_t j = 0; j <= points.size(); ++j) {
    for (const SparseEntry& entry : row_at(j)) dense[j][*place++] = entry.value;
    if (j < points.size()) points[j] = dense[j].data();
  }
  CenteredGram(dense[points.size()], points, gram);
}

LocalFit FitWeights(const FeatureRow& x, FeatureRows rows, std::span<const RowId> neighbors,
                    double regularization) {
  RowMajorMatrix gram(neighbors.size(), neighbors.size());
  FillGram(x, rows, neighbors, gram.data());
  return SolveWeights(gram.data(), neighbors.size(), regularization);
}

LocalFit SolveWeights(double* gram, size_t k, double regularization) {
  Eigen::Map<RowMajorMatrix> square(gram, k, k);
  const double trace = square.trace();
  const double ridge = regularization * (trace > 0 ? trace : 1);
  square.diagonal().array() += ridge;
  const Eigen::LLT<Eigen::Ref<RowMajorMatrix>> cholesky(square);
  Eigen::VectorXd w = cholesky.solve(Eigen::VectorXd::Ones(k));
  const double minimum = 1 / w.sum();
  w *= minimum;
  return {.weights = {w.begin(), w.end()},
          .residual = std::sqrt(std::max(0.0, minimum - ridge * w.squaredNorm()))};
}

void Combine(std::span<const double> weights, FeatureRows rows, std::span<const RowId> neighbors,
             std::span<float> sum) {
  std::vector<double> precise(sum.size());
  for (size_t j = 0; j < weights.size(); ++j) AddScaled(weights[j], rows[neighbors[j]], precise);
  std::ranges::transform(precise, sum.begin(), Narrowed);
}

void WeightedMedian(std::span<const double> weights, MatrixView<float> points,
                    std::span<const RowId> neighbors, std::span<float> median) {
  constexpr int kSteps = 20;
  constexpr double kLeastDistance = 1e-6;  // The median may lie on a point.
  std::vector<double> center(median.size());
  std::vector<double> sum(median.size());
  for (int step = 0; step <= kSteps; ++step) {
    std::ranges::fill(sum, 0);
    double total = 0;
    for (size_t j = 0; j < weights.size(); ++j) {
      if (weights[j] <= 0) continue;
      const std::span<const float> point = points[neighbors[j]];
      double squares = 0;
      for (size_t i = 0; i < sum.size(); ++i) squares += std::pow(point[i] - center[i], 2);
      const double weight =
          weights[j] * weights[j] / (step == 0 ? 1 : kLeastDistance + std::sqrt(squares));
      for (size_t i = 0; i < sum.size(); ++i) sum[i] += weight * point[i];
      total += weight;
    }
    for (size_t i = 0; i < sum.size() && total > 0; ++i) center[i] = sum[i] / total;
  }
  std::ranges::transform(center, median.begin(), Narrowed);
}

}  // namespace lowdim
