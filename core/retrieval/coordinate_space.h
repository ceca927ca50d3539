#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/features/metric.h"
#include "core/neighbors/panel_scan.h"
#include "core/neighbors/panel_tree.h"
#include "core/retrieval/input_space.h"

namespace lowdim {

// Turns coordinates into points whose Euclidean distances rank them as the metric does.
Matrix<float> SearchPoints(MatrixView<float> coordinates, Metric metric);
size_t SearchColumns(size_t dim, Metric metric);

// Documents in the embedding, searched under the output metric. ReportedDistance turns the results
// into distances under it. It is immutable.
class CoordinateSpace {
 public:
  CoordinateSpace() = default;
  // `points` may hold the distinct search points and their index. `point_of` then gives each
  // document's point, and must outlive this object.
  CoordinateSpace(MatrixView<float> coordinates, Metric metric, IndexedRows points = {},
                  std::span<const RowId> point_of = {});

  Metric metric() const { return metric_; }

  // Returns the exact nearest of all documents, the nearest first.
  std::vector<Neighbor> Scan(std::span<const float> coordinates, size_t count) const;

  // Returns at least the `count` nearest allowed documents, in no order. It uses a tree or a graph
  // where that is quicker than a scan.
  std::vector<Neighbor> Search(std::span<const float> coordinates, size_t count, Ties ties,
                               Allowed allowed, Effort effort = {}) const;

 private:
  Metric metric_ = Metric::kEuclidean;
  PanelScan<float> scan_;
  std::optional<PanelTree> tree_;
  std::optional<InputSpace> indexed_;
};

}  // namespace lowdim
