#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {

// Exact search among short rows, such as coordinates. It keeps its own copy of them, column by
// column, so that one instruction serves many rows. Immutable, and so thread-safe.
class PanelScan {
 public:
  PanelScan() = default;
  explicit PanelScan(MatrixView<float> rows);

  // The `count` nearest rows and their ties, nearest first. If `allowed` is given, only rows
  // that it marks are considered.
  std::vector<Neighbor> Search(std::span<const float> query, size_t count,
                               const std::vector<bool>* allowed = nullptr) const;

 private:
  size_t size_ = 0;
  Matrix<float> panels_;
};

}  // namespace lowdim
