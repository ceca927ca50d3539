#include "client/cli/input/totals.h"

#include <cmath>

namespace lowdim::cli {

void Totals::Add(std::span<const float> row) {
  sums_.resize(row.size());
  for (size_t col = 0; col < last_.size(); ++col) sums_[col] += last_[col];
  last_.assign(row.begin(), row.end());
  ++rows_;
}

bool Totals::last_row_is_total() const {
  constexpr double kRounding = 1e-3;
  size_t telling_columns = 0;
  for (size_t col = 0; col < last_.size(); ++col) {
    if (std::abs(last_[col] - sums_[col]) > kRounding * std::abs(sums_[col])) return false;
    if (sums_[col] != 0) ++telling_columns;
  }
  return rows_ > 4 && telling_columns > 1;  // With fewer, it could be chance.
}

}  // namespace lowdim::cli
