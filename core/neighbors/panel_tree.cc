#include "core/neighbors/panel_tree.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/base/kernels.h"

namespace lowdim {

PanelTree::PanelTree(MatrixView<float> rows)
    : row_at_(rows.rows()),
      panels_((rows.rows() + kPanelRows - 1) / kPanelRows, kPanelRows * rows.cols()),
      boxes_(2 * panels_.rows() - 1, 2 * rows.cols()) {
  std::iota(row_at_.begin(), row_at_.end(), 0);
  Build(rows, Root());
}

std::span<RowId> PanelTree::RowsOf(Node node) {
  return {row_at_.data() + node.first * kPanelRows,
          row_at_.data() + std::min(node.last * kPanelRows, row_at_.size())};
}

void PanelTree::Build(MatrixView<float> rows, Node node) {
  const size_t cols = rows.cols();
  const std::span<RowId> members = RowsOf(node);
  const std::span<float> box = boxes_[node.number];
  if (node.last - node.first == 1) {
    std::ranges::copy(rows[members[0]], std::ranges::copy(rows[members[0]], box.begin()).out);
    for (size_t i = 0; i < members.size(); ++i) {
      for (size_t col = 0; col < cols; ++col) {
        const float value = panels_[node.first][col * kPanelRows + i] = rows[members[i]][col];
        box[col] = std::min(box[col], value);
        box[cols + col] = std::max(box[cols + col], value);
      }
    }
    return;
  }
  std::array<float, kMaxColumns> spreads = {};
  const size_t stride = members.size() / kPanelRows;
  for (size_t i = stride; i < members.size(); i += stride) {
    for (size_t col = 0; col < cols; ++col) {
      spreads[col] += std::abs(rows[members[i]][col] - rows[members[i - stride]][col]);
    }
  }
  const size_t widest = std::ranges::max_element(spreads) - spreads.begin();
  std::ranges::nth_element(members, members.begin() + std::ssize(RowsOf(node.Lower())), {},
                           [&](RowId row) { return rows[row][widest]; });
  Build(rows, node.Lower());
  Build(rows, node.Upper());
  const std::span<const float> lower = boxes_[node.Lower().number];
  const std::span<const float> upper = boxes_[node.Upper().number];
  for (size_t col = 0; col < cols; ++col) {
    box[col] = std::min(lower[col], upper[col]);
    box[cols + col] = std::max(lower[cols + col], upper[cols + col]);
  }
}

std::vector<Neighbor> PanelTree::Search(std::span<const float> query, size_t count, Ties ties,
                                        const Bitset* allowed) const {
  NearestSet nearest(count, ties);
  Visit(Root(), query, allowed, nearest);
  return std::move(nearest).Take();
}

float PanelTree::DistanceToBox(std::span<const float> query, Node node) const {
  const std::span<const float> box = boxes_[node.number];
  std::array<float, kMaxColumns> closest = {};
  for (size_t col = 0; col < query.size(); ++col) {
    closest[col] = std::min(std::max(query[col], box[col]), box[query.size() + col]);
  }
  return SquaredDistanceAsInPanel(query, closest.data());
}

void PanelTree::Visit(Node node, std::span<const float> query, const Bitset* allowed,
                      NearestSet& nearest) const {
  if (node.last - node.first == 1) {
    std::array<float, kPanelRows> distances = {};
    const float* panel = panels_[node.first].data();
    if (SquaredDistancesToPanel(query, panel, distances.data()) > nearest.bound()) return;
    const size_t first = node.first * kPanelRows;
    for (size_t i = 0; i < std::min(kPanelRows, row_at_.size() - first); ++i) {
      if (distances[i] > nearest.bound()) continue;
      const RowId row = row_at_[first + i];
      if (allowed == nullptr || (*allowed)[row]) nearest.Offer(distances[i], row);
    }
    return;
  }
  std::array halves = {std::pair(DistanceToBox(query, node.Lower()), node.Lower()),
                       std::pair(DistanceToBox(query, node.Upper()), node.Upper())};
  if (halves[1].first < halves[0].first) std::swap(halves[0], halves[1]);
  for (const auto& [distance, half] : halves) {
    if (distance <= nearest.bound()) Visit(half, query, allowed, nearest);
  }
}

}  // namespace lowdim
