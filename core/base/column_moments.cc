#include "core/base/column_moments.h"

#include <algorithm>

namespace lowdim {

ColumnMoments FindColumnMoments(FeatureRows rows) {
  std::vector<double> sums(rows.cols());
  std::vector<double> squares(rows.cols());
  const auto add = [&](size_t col, double value) {
    sums[col] += value;
    squares[col] += value * value;
  };
  for (size_t row = 0; row < rows.rows(); ++row) {
    const FeatureRow values = rows[row];
    for (size_t col = 0; col < values.dense.size(); ++col) add(col, values.dense[col]);
    for (const auto& [col, value] : values.sparse) add(col, value);
  }
  for (size_t col = 0; col < rows.cols(); ++col) {
    sums[col] /= rows.rows();
    squares[col] = std::max(0.0, squares[col] / rows.rows() - sums[col] * sums[col]);
  }
  return {.means = std::move(sums), .variances = std::move(squares)};
}

}  // namespace lowdim
