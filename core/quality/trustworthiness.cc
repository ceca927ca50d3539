#include "core/quality/trustworthiness.h"

#include "core/neighbors/exact_search.h"

namespace lowdim {

std::vector<Neighbor> NearestOthers(const PanelScan<float>& scan, MatrixView<float> points,
                                    RowId row, size_t k) {
  std::vector<Neighbor> nearest = scan.Search(points[row], k + 1, Ties::kLowerRow);
  std::erase_if(nearest, [&](const Neighbor& one) { return one.row == row; });
  nearest.resize(k);
  return nearest;
}

NeighborhoodQuality JudgeNeighbors(std::span<const Neighbor> claimed,
                                   std::span<const float> distances) {
  const size_t k = claimed.size();
  double excess_rank = 0;
  double kept = 0;
  for (const Neighbor& neighbor : claimed) {
    const float own = distances[neighbor.row];
    const size_t rank = 1 + std::ranges::count_if(distances, [&](float d) { return d < own; });
    if (rank <= k) {
      ++kept;
    } else {
      excess_rank += rank - k;
    }
  }
  return {.trustworthiness = 1 - 2 * excess_rank / (k * (2 * distances.size() - 3 * k - 1)),
          .neighbors_kept = kept / k};
}

StatusOr<NeighborhoodQuality> MeasureNeighborhoods(FeatureRows inputs,
                                                   MatrixView<float> coordinates,
                                                   std::span<const RowId> sample, size_t k,
                                                   const Context& context) {
  const PanelScan map(coordinates);
  std::vector<NeighborhoodQuality> each(sample.size());
  LOWDIM_RETURN_IF_ERROR(
      ForEachDistanceRow(inputs, sample, context, [&](size_t i, std::span<const float> distances) {
        each[i] = JudgeNeighbors(NearestOthers(map, coordinates, sample[i], k), distances);
      }));
  NeighborhoodQuality sum;
  for (const NeighborhoodQuality& one : each) {
    sum.trustworthiness += one.trustworthiness;
    sum.neighbors_kept += one.neighbors_kept;
  }
  return NeighborhoodQuality{sum.trustworthiness / each.size(), sum.neighbors_kept / each.size()};
}

StatusOr<NeighborhoodScores> ScoreNeighborhoods(FeatureRows inputs, MatrixView<float> coordinates,
                                                std::span<const RowId> sample, size_t k,
                                                const Context& context) {
  const PanelScan map(coordinates);
  const std::vector<double> zeros(sample.size());
  NeighborhoodScores scores{zeros, zeros, zeros};
  Matrix<Neighbor> in_input(sample.size(), k);
  LOWDIM_RETURN_IF_ERROR(ForEachDistanceRow(
      inputs, sample, context.Part(0, 0.8), [&](size_t i, std::span<const float> distances) {
        const NeighborhoodQuality one =
            JudgeNeighbors(NearestOthers(map, coordinates, sample[i], k), distances);
        scores.trustworthiness[i] = one.trustworthiness;
        scores.neighbors_kept[i] = one.neighbors_kept;
        std::copy_n(Least(distances, k).begin(), k, in_input[i].begin());
      }));
  LOWDIM_RETURN_IF_ERROR(ForEachDistanceRow(
      coordinates, sample, context.Part(0.8, 1), [&](size_t i, std::span<const float> distances) {
        scores.continuity[i] = JudgeNeighbors(in_input[i], distances).trustworthiness;
      }));
  return scores;
}

}  // namespace lowdim
