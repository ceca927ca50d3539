#include "core/neighbors/panel_scan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/kernels.h"

namespace lowdim {

static_assert(kPanelRows == Bitset::kWordBits);

template <typename T>
PanelScan<T>::PanelScan(MatrixView<T> rows)
    : size_(rows.rows()), panels_((size_ + kPanelRows - 1) / kPanelRows, kPanelRows * rows.cols()) {
  for (size_t row = 0; row < size_; ++row) {
    for (size_t col = 0; col < rows.cols(); ++col) {
      panels_[row / kPanelRows][col * kPanelRows + row % kPanelRows] = rows[row][col];
    }
  }
}

template <typename T>
std::vector<Neighbor> PanelScan<T>::Search(std::span<const T> query, size_t count, Ties ties,
                                           const Bitset* allowed) const {
  NearestSet nearest(count, ties);
  std::array<T, kPanelRows> distances = {};
  for (size_t panel = 0; panel < panels_.rows(); ++panel) {
    const size_t first = panel * kPanelRows;
    const uint64_t wanted =
        allowed != nullptr ? allowed->words()[panel]
                           : ~uint64_t{0} >> (kPanelRows - std::min(kPanelRows, size_ - first));
    if (wanted == 0) continue;
    const T least = SquaredDistancesToPanel(query, panels_[panel].data(), distances.data());
    if (static_cast<float>(least) > nearest.bound()) continue;
    Bitset::ForEachIn(
        wanted, 0, [&](size_t i) { nearest.Offer(static_cast<float>(distances[i]), first + i); });
  }
  return std::move(nearest).Take();
}

template class PanelScan<float>;
template class PanelScan<uint64_t>;

}  // namespace lowdim
