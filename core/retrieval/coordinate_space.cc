#include "core/retrieval/coordinate_space.h"

#include <utility>

#include "core/base/kernels.h"

namespace lowdim {
namespace {

// The origin has no direction. It gets an extra axis of its own, at cosine 0 to every other point.
void ToDirection(std::span<const float> point, std::span<float> direction) {
  if (!ScaleToUnitLength(point, direction)) direction.back() = 1;
}

// Returns the coordinates themselves under Euclidean distance, and otherwise their direction, which
// is stored in `direction`.
std::span<const float> SearchPoint(std::span<const float> coordinates, Metric metric,
                                   std::vector<float>& direction) {
  if (metric == Metric::kEuclidean) return coordinates;
  direction.resize(SearchColumns(coordinates.size(), metric));
  ToDirection(coordinates, direction);
  return direction;
}

}  // namespace

size_t SearchColumns(size_t dim, Metric metric) {
  return metric == Metric::kCosine ? dim + 1 : dim;
}

Matrix<float> SearchPoints(MatrixView<float> coordinates, Metric metric) {
  if (metric == Metric::kEuclidean) return Matrix<float>(coordinates);
  Matrix<float> directions(coordinates.rows(), SearchColumns(coordinates.cols(), metric));
  for (size_t row = 0; row < coordinates.rows(); ++row)
    ToDirection(coordinates[row], directions[row]);
  return directions;
}

CoordinateSpace::CoordinateSpace(MatrixView<float> coordinates, Metric metric, IndexedRows points,
                                 std::span<const RowId> point_of)
    : metric_(metric) {
  constexpr size_t kMinRowsForTree = 4096;
  const Matrix<float> all = SearchPoints(coordinates, metric);
  scan_ = PanelScan(all.view());
  if (all.rows() >= kMinRowsForTree && all.cols() <= PanelTree::kMaxColumns)
    tree_.emplace(all.view());
  if (points.index != nullptr) indexed_.emplace(std::move(points), point_of);
}

std::vector<Neighbor> CoordinateSpace::Scan(std::span<const float> coordinates,
                                            size_t count) const {
  std::vector<float> direction;
  return scan_.Search(SearchPoint(coordinates, metric_, direction), count);
}

std::vector<Neighbor> CoordinateSpace::Search(std::span<const float> coordinates, size_t count,
                                              Ties ties, Allowed allowed, Effort effort) const {
  constexpr size_t kRarestFilterForTree = 16;
  constexpr size_t kScannedPerDistance = 12;  // A scan reads in order, and a walk does not.
  std::vector<float> direction;
  const std::span<const float> point = SearchPoint(coordinates, metric_, direction);
  if (tree_ && allowed.count * kRarestFilterForTree >= allowed.documents.size()) {
    return tree_->Search(point, count, ties, &allowed.documents);
  }
  if (indexed_) {
    std::vector<Neighbor> found = indexed_->SearchIndex(
        point, count, ties, allowed, allowed.documents.size() / kScannedPerDistance, effort);
    // A distance must not depend on which kind of search found the document.
    for (Neighbor& one : found) {
      one.squared_distance = SquaredDistanceAsInPanel(point, indexed_->RowOf(one.row).dense.data());
    }
    if (!found.empty()) return found;
  }
  return scan_.Search(point, count, ties, &allowed.documents);
}

}  // namespace lowdim
