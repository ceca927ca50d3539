#include "core/retrieval/coordinate_space.h"

namespace lowdim {
namespace {

// The origin has no direction. It gets an extra axis of its own, at cosine 0 to every other point.
void ToDirection(std::span<const float> point, std::span<float> direction) {
  if (!ScaleToUnitLength(point, direction)) direction.back() = 1;
}

}  // namespace

CoordinateSpace::CoordinateSpace(MatrixView<float> points, Metric metric) : metric_(metric) {
  if (metric == Metric::kEuclidean) {
    scan_ = PanelScan(points);
    return;
  }
  Matrix<float> directions(points.rows(), points.cols() + 1);
  for (size_t row = 0; row < points.rows(); ++row) ToDirection(points[row], directions[row]);
  scan_ = PanelScan(directions.view());
}

std::vector<Neighbor> CoordinateSpace::Search(std::span<const float> point, size_t count, Ties ties,
                                              const Bitset* allowed) const {
  if (metric_ == Metric::kEuclidean) return scan_.Search(point, count, ties, allowed);
  std::vector<float> direction(point.size() + 1);
  ToDirection(point, direction);
  return scan_.Search(direction, count, ties, allowed);
}

}  // namespace lowdim
