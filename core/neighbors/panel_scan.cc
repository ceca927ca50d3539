#include "core/neighbors/panel_scan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/kernels.h"

namespace lowdim {

PanelScan::PanelScan(MatrixView<float> rows)
    : size_(rows.rows()), panels_((size_ + kPanelRows - 1) / kPanelRows, kPanelRows * rows.cols()) {
  for (size_t row = 0; row < size_; ++row) {
    for (size_t col = 0; col < rows.cols(); ++col) {
      panels_[row / kPanelRows][col * kPanelRows + row % kPanelRows] = rows[row][col];
    }
  }
}

std::vector<Neighbor> PanelScan::Search(std::span<const float> query, size_t count,
                                        const std::vector<bool>* allowed) const {
  NearestSet nearest(count);
  std::array<float, kPanelRows> distances = {};
  for (size_t first = 0; first < size_; first += kPanelRows) {
    const float* panel = panels_[first / kPanelRows].data();
    if (SquaredDistancesToPanel(query, panel, distances.data()) > nearest.bound()) continue;
    for (size_t row = first; row < std::min(first + kPanelRows, size_); ++row) {
      if (allowed == nullptr || (*allowed)[row]) nearest.Offer(distances[row - first], row);
    }
  }
  return std::move(nearest).Take();
}

}  // namespace lowdim
