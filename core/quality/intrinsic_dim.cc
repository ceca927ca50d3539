#include "core/quality/intrinsic_dim.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/neighbors/exact_search.h"

namespace lowdim {

StatusOr<double> EstimateIntrinsicDim(FeatureRows rows, uint64_t seed, const Context& context) {
  constexpr size_t kSampleRows = 500;
  const size_t widest = std::clamp<size_t>(rows.rows() / 8, 1, 16);
  const std::vector<RowId> sample =
      Random(seed, RandomStream::kQualitySample).Sample(rows.rows(), kSampleRows);
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> nearest,
                          ExactNeighbors(rows, sample, 2 * widest, context));
  auto least = static_cast<double>(std::min(rows.cols(), rows.rows() - 1));
  for (size_t k = std::min<size_t>(4, widest); k <= widest; k *= 2) {
    double expected = 0;
    for (size_t j = k; j < 2 * k; ++j) expected += 1.0 / j;
    double growth = 0;
    double counted = 0;
    for (size_t i = 0; i < sample.size(); ++i) {
      const double inner = nearest[i][k - 1].squared_distance;
      if (inner == 0) continue;
      growth += std::log(nearest[i][2 * k - 1].squared_distance / inner) / 2;
      ++counted;
    }
    if (growth > 0) least = std::min(least, expected * counted / growth);
  }
  return least;
}

}  // namespace lowdim
