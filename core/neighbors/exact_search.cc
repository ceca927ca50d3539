#include "core/neighbors/exact_search.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/kernels.h"

namespace lowdim {

std::vector<Neighbor> SearchExactly(MatrixView<float> rows, std::span<const float> query,
                                    size_t count) {
  NearestSet nearest(count);
  for (size_t row = 0; row < rows.rows(); ++row) {
    nearest.Offer(SquaredDistance(query.data(), rows[row].data(), query.size()), row);
  }
  return std::move(nearest).Take();
}

Status ForEachDistanceRow(MatrixView<float> rows, std::span<const RowId> chosen,
                          const Context& context,
                          const std::function<void(size_t, std::span<const float>)>& visit) {
  // A block of queries shares one pass over memory, a tile of rows at a time.
  constexpr size_t kBlock = 32;
  constexpr size_t kTileValues = 32768;
  const size_t tile = std::max<size_t>(1, kTileValues / rows.cols());
  return context.ParallelFor(chosen.size(), kBlock, [&](size_t begin, size_t end) {
    const Matrix<float> queries = GatherRows(rows, chosen.subspan(begin, end - begin));
    Matrix<float> table(queries.rows(), rows.rows());
    for (size_t first = 0; first < rows.rows(); first += tile) {
      SquaredDistanceTable(queries.view(), rows.Slice(first, std::min(first + tile, rows.rows())),
                           table.data() + first, table.cols());
    }
    for (size_t i = begin; i < end; ++i) {
      table[i - begin][chosen[i]] = std::numeric_limits<float>::infinity();
      visit(i, table[i - begin]);
    }
  });
}

StatusOr<Matrix<Neighbor>> ExactNeighbors(MatrixView<float> rows, std::span<const RowId> chosen,
                                          size_t k, const Context& context) {
  Matrix<Neighbor> neighbors(chosen.size(), k);
  LOWDIM_RETURN_IF_ERROR(
      ForEachDistanceRow(rows, chosen, context, [&](size_t i, std::span<const float> distances) {
        NearestSet nearest(k);
        for (size_t row = 0; row < distances.size(); ++row) nearest.Offer(distances[row], row);
        std::copy_n(std::move(nearest).Take().begin(), k, neighbors[i].begin());
      }));
  return neighbors;
}

double Recall(std::span<const Neighbor> found, std::span<const Neighbor> truth) {
  const auto hits = std::ranges::count_if(
      found.first(std::min(found.size(), truth.size())),
      [&](const Neighbor& one) { return one.squared_distance <= truth.back().squared_distance; });
  return static_cast<double>(hits) / static_cast<double>(truth.size());
}

}  // namespace lowdim
