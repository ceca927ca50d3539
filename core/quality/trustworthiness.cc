#include "core/quality/trustworthiness.h"

#include <algorithm>
#include <atomic>

#include "core/neighbors/exact_search.h"
#include "core/neighbors/panel_scan.h"

namespace lowdim {

StatusOr<NeighborhoodQuality> MeasureNeighborhoods(FeatureRows inputs,
                                                   MatrixView<float> coordinates,
                                                   std::span<const RowId> sample, size_t k,
                                                   const Context& context) {
  const PanelScan map(coordinates);
  std::atomic<size_t> excess_rank = 0;
  std::atomic<size_t> kept = 0;
  LOWDIM_RETURN_IF_ERROR(
      ForEachDistanceRow(inputs, sample, context, [&](size_t i, std::span<const float> distances) {
        std::vector<Neighbor> in_map = map.Search(coordinates[sample[i]], k + 1, Ties::kLowerRow);
        std::erase_if(in_map, [&](const Neighbor& one) { return one.row == sample[i]; });
        for (const Neighbor& neighbor : std::span(in_map).first(k)) {
          const float own = distances[neighbor.row];
          const size_t rank =
              1 + std::ranges::count_if(distances, [&](float d) { return d < own; });
          if (rank <= k) {
            ++kept;
          } else {
            excess_rank += rank - k;
          }
        }
      }));
  const auto pairs = static_cast<double>(sample.size() * k);
  const auto worst = static_cast<double>(2 * inputs.rows() - 3 * k - 1) / 2;
  return NeighborhoodQuality{
      .trustworthiness = 1 - static_cast<double>(excess_rank) / (pairs * worst),
      .neighbors_kept = static_cast<double>(kept) / pairs};
}

}  // namespace lowdim
