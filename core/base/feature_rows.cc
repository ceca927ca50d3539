#include "core/base/feature_rows.h"

#include "core/base/kernels.h"

namespace lowdim {

float SquaredDistance(const FeatureRow& a, const FeatureRow& b) {
  return a.is_sparse() ? SquaredDistance(a.sparse, b.sparse)
                       : SquaredDistance(a.dense.data(), b.dense.data(), a.dense.size());
}

void AddScaled(double weight, const FeatureRow& row, std::span<double> sum) {
  for (size_t col = 0; col < row.dense.size(); ++col) sum[col] += weight * row.dense[col];
  for (const SparseEntry& entry : row.sparse) {
    if (entry.index < sum.size()) sum[entry.index] += weight * entry.value;
  }
}

}  // namespace lowdim
