#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/features/metric.h"
#include "core/neighbors/panel_scan.h"

namespace lowdim {

// Points in the embedding, searched exactly under the output metric. Immutable.
class CoordinateSpace {
 public:
  CoordinateSpace() = default;
  CoordinateSpace(MatrixView<float> points, Metric metric);

  Metric metric() const { return metric_; }

  // As PanelScan::Search. ReportedDistance turns the results into distances under the metric.
  std::vector<Neighbor> Search(std::span<const float> point, size_t count, Ties ties = Ties::kKeep,
                               const Bitset* allowed = nullptr) const;

 private:
  Metric metric_ = Metric::kEuclidean;
  PanelScan<float> scan_;
};

}  // namespace lowdim
