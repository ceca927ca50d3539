#include "core/eigen/ordering.h"

#include <metis.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>

#include "core/base/groups.h"

namespace lowdim {

std::vector<RowId> PlacesIn(std::span<const RowId> order, size_t size) {
  std::vector<RowId> places(size, kNone);
  for (RowId i = 0; i < order.size(); ++i) places[order[i]] = i;
  return places;
}

RowLists Renumbered(const RowLists& graph, std::span<const RowId> order) {
  const std::vector<RowId> places = PlacesIn(order, graph.size());
  RowLists renumbered;
  for (const RowId node : order) renumbered.Append(graph[node]);
  for (RowId& target : renumbered.items) target = places[target];
  return renumbered;
}

RowLists Symmetrized(const RowLists& pattern) {
  const RowLists both_ways = RowLists::FromPairs(pattern.size(), [&](const auto& add) {
    for (RowId row = 0; row < pattern.size(); ++row) {
      for (const RowId column : pattern[row]) {
        if (column == row) continue;
        add(row, column);
        add(column, row);
      }
    }
  });
  RowLists graph;
  std::vector<RowId> edges;
  for (size_t node = 0; node < both_ways.size(); ++node) {
    edges.assign(both_ways[node].begin(), both_ways[node].end());
    std::ranges::sort(edges);
    graph.Append({edges.begin(), std::unique(edges.begin(), edges.end())});
  }
  return graph;
}

std::vector<RowId> SpatialOrder(MatrixView<double> points) {
  constexpr size_t kLeafPoints = 64;
  std::vector<RowId> order(points.rows());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::span<RowId>> cells = {order};
  while (!cells.empty()) {
    const std::span<RowId> cell = cells.back();
    cells.pop_back();
    if (cell.size() <= kLeafPoints) continue;
    std::vector<double> spreads(points.cols());
    const size_t stride = cell.size() / kLeafPoints;
    for (size_t i = stride; i < cell.size(); i += stride) {
      for (size_t col = 0; col < points.cols(); ++col) {
        spreads[col] += std::abs(points[cell[i]][col] - points[cell[i - stride]][col]);
      }
    }
    const size_t widest = std::ranges::max_element(spreads) - spreads.begin();
    const size_t half = cell.size() / 2;
    std::ranges::nth_element(cell, cell.begin() + half, {},
                             [&](RowId point) { return points[point][widest]; });
    cells.push_back(cell.first(half));
    cells.push_back(cell.subspan(half));
  }
  return order;
}

StatusOr<std::vector<RowId>> NestedDissection(const RowLists& graph) {
  if (graph.items.size() > static_cast<size_t>(std::numeric_limits<idx_t>::max())) {
    return Error(StatusCode::kResourceExhausted, "the graph has too many edges to be ordered");
  }
  auto nodes = static_cast<idx_t>(graph.size());
  std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end());
  std::vector<idx_t> edges(graph.items.begin(), graph.items.end());
  std::vector<idx_t> order(graph.size());
  std::vector<idx_t> position(graph.size());
  std::array<idx_t, METIS_NOPTIONS> options = {};
  METIS_SetDefaultOptions(options.data());
  // Further passes over each separator take half as long again, and save a few percent of the fill.
  options[METIS_OPTION_NITER] = 1;

  // METIS seeds and draws from the C library's one generator, and swaps signal handlers.
  static std::mutex metis_mutex;
  const std::lock_guard lock(metis_mutex);
  const int result = METIS_NodeND(&nodes, offsets.data(), edges.data(), nullptr, options.data(),
                                  order.data(), position.data());
  if (result != METIS_OK) {
    return Error(
        result == METIS_ERROR_MEMORY ? StatusCode::kResourceExhausted : StatusCode::kInternal,
        "METIS could not order the graph (code {})", result);
  }
  return std::vector<RowId>(order.begin(), order.end());
}

}  // namespace lowdim
