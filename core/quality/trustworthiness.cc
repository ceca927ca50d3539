#include "core/quality/trustworthiness.h"

#include "core/base/row_kernels.h"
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
  constexpr size_t kMostScans = 256;  // One sort costs about as much as this many scans.
  const size_t k = claimed.size();
  std::vector<float> sorted;
  if (k > kMostScans) {
    sorted.assign(distances.begin(), distances.end());
    std::ranges::sort(sorted);
  }
  // Returns (before, last): the rows at this distance have the ranks from before + 1 to last.
  const auto ranks_at = [&](float own) -> std::pair<size_t, size_t> {
    if (sorted.empty()) {
      const CountsUpTo counts = CountUpTo(distances, own);
      return {counts.less, counts.at_most};
    }
    const auto tied = std::ranges::equal_range(sorted, own);
    return {tied.begin() - sorted.begin(), tied.end() - sorted.begin()};
  };
  const auto excess_up_to = [&](size_t rank) {
    return rank > k ? 0.5 * (rank - k) * (rank - k + 1) : 0;
  };
  double excess_rank = 0;
  double kept = 0;
  for (const Neighbor& neighbor : claimed) {
    const auto [before, last] = ranks_at(distances[neighbor.row]);
    const double tied = std::max<size_t>(1, last - before);
    kept += (std::min(last, k) - std::min(before, k)) / tied;
    excess_rank += (excess_up_to(last) - excess_up_to(before)) / tied;
  }
  return {.trustworthiness = 1 - 2 * excess_rank / (k * (2 * distances.size() - 3 * k - 1)),
          .neighbors_kept = kept / k};
}

StatusOr<NeighborhoodQuality> MeasureNeighborhoods(const DistanceSample& inputs,
                                                   MatrixView<float> coordinates, size_t k,
                                                   const Context& context) {
  const PanelScan map(coordinates);
  const std::span<const RowId> sample = inputs.chosen();
  std::vector<NeighborhoodQuality> each(sample.size());
  LOWDIM_RETURN_IF_ERROR(inputs.ForEach(context, [&](size_t i, std::span<const float> distances) {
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
  constexpr size_t kNeighborsAtOnce = 1 << 22;
  const size_t block = std::min(sample.size(), kNeighborsAtOnce / k + 1);
  Matrix<Neighbor> in_input(block, k);
  for (size_t first = 0; first < sample.size(); first += block) {
    const std::span rows = sample.subspan(first, std::min(block, sample.size() - first));
    const Context part =
        context.Part(1.0 * first / sample.size(), 1.0 * (first + rows.size()) / sample.size());
    LOWDIM_RETURN_IF_ERROR(ForEachDistanceRow(
        inputs, rows, part.Part(0, 0.8), [&](size_t i, std::span<const float> distances) {
          const NeighborhoodQuality one =
              JudgeNeighbors(NearestOthers(map, coordinates, rows[i], k), distances);
          scores.trustworthiness[first + i] = one.trustworthiness;
          scores.neighbors_kept[first + i] = one.neighbors_kept;
          std::copy_n(Least(distances, k).begin(), k, in_input[i].begin());
        }));
    LOWDIM_RETURN_IF_ERROR(ForEachDistanceRow(
        coordinates, rows, part.Part(0.8, 1), [&](size_t i, std::span<const float> distances) {
          scores.continuity[first + i] = JudgeNeighbors(in_input[i], distances).trustworthiness;
        }));
  }
  return scores;
}

}  // namespace lowdim
