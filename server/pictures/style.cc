#include "server/pictures/style.h"

#include <fmt/core.h>

namespace lowdim::server {

std::span<const Point> CornersOf(Marker marker) {
  static constexpr std::array<Point, 4> kSquare = {
      {{-0.9, -0.9}, {0.9, -0.9}, {0.9, 0.9}, {-0.9, 0.9}}};
  static constexpr std::array<Point, 3> kTriangle = {{{0, -1.5}, {1.3, 0.8}, {-1.3, 0.8}}};
  static constexpr std::array<Point, 4> kDiamond = {{{0, -1.4}, {1.1, 0}, {0, 1.4}, {-1.1, 0}}};
  if (marker == Marker::kSquare) return kSquare;
  if (marker == Marker::kTriangle) return kTriangle;
  if (marker == Marker::kDiamond) return kDiamond;
  return {};
}

std::string HexOf(Color color) { return fmt::format("#{:06x}", color); }

}  // namespace lowdim::server
