#include "core/reducers/lle/weights.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/base/kernels.h"
#include "core/eigen/dense.h"

namespace lowdim {

LocalFit FitWeights(std::span<const float> x, MatrixView<float> rows,
                    std::span<const RowId> neighbors, double regularization) {
  const Eigen::Index k = std::ssize(neighbors);
  std::vector<const float*> points(k);
  std::ranges::transform(neighbors, points.begin(), [&](RowId row) { return rows[row].data(); });
  RowMajorMatrix gram(k, k);
  CenteredGram(x, points, gram.data());

  const double trace = gram.trace();
  const double ridge = regularization * (trace > 0 ? trace : 1);
  gram.diagonal().array() += ridge;
  const Eigen::LLT<Eigen::Ref<RowMajorMatrix>> cholesky(gram);
  Eigen::VectorXd w = cholesky.solve(Eigen::VectorXd::Ones(k));
  const double minimum = 1 / w.sum();
  w *= minimum;
  return {.weights = {w.begin(), w.end()},
          .residual = std::sqrt(std::max(0.0, minimum - ridge * w.squaredNorm()))};
}

void Combine(std::span<const double> weights, MatrixView<float> rows,
             std::span<const RowId> neighbors, std::span<float> sum) {
  for (size_t col = 0; col < sum.size(); ++col) {
    double value = 0;
    for (size_t j = 0; j < weights.size(); ++j) value += weights[j] * rows[neighbors[j]][col];
    sum[col] = static_cast<float>(value);
  }
}

}  // namespace lowdim
