#include "server/pictures/axes.h"

#include <limits>

namespace lowdim::server {
namespace {

constexpr double kTickLength = 4;

}  // namespace

Range Range::Around(std::span<const Point> points, double Point::* axis) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Range range{kInfinity, -kInfinity};
  for (const Point& point : points) {
    if (std::isfinite(point.*axis))
      range = {std::min(range.low, point.*axis), std::max(range.high, point.*axis)};
  }
  if (range.low > range.high) return {};
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  if (size < 1e-200) return {-0.03, 0.03};  // Steps between ticks would round to 0.
  const double span = range.high - range.low;
  const double margin = 0.03 * (span > 1e-6 * size ? span : size);
  return {range.low - margin, range.high + margin};
}

std::vector<Tick> Range::Ticks(double most) const {
  const double least = (high - low) / std::max(2.0, most);
  double step = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least ? factor : 1;
  std::vector<Tick> ticks;
  if (!std::isnormal(step)) return ticks;
  for (auto i = static_cast<int64_t>(std::ceil(low / step)); i * step <= high; ++i)
    ticks.push_back({i * step, fmt::format("{:.7g}", i * step)});
  return ticks;
}

std::vector<Point> Frame::PixelsOf(std::span<const Point> points) const {
  std::vector<Point> pixels;
  pixels.reserve(points.size());
  for (const Point& point : points) pixels.push_back(PixelOf(point));
  return pixels;
}

void DrawBorder(Box box, Color color, double width, Canvas& canvas) {
  // A thin line is sharp only through the middle of its pixels.
  const auto at = [](double x, double y) {
    return Point{std::floor(x) + 0.5, std::floor(y) + 0.5};
  };
  canvas.Line(
      std::array{at(box.left, box.top), at(box.right(), box.top), at(box.right(), box.bottom()),
                 at(box.left, box.bottom()), at(box.left, box.top)},
      color, width);
}

void DrawXAxis(const Frame& frame, std::span<const Tick> ticks, std::string_view name,
               Canvas& canvas) {
  const double bottom = frame.box.bottom();
  double free_from = 0;
  for (const Tick& tick : ticks) {
    const double x = frame.PixelOf({tick.value, 0}).x;
    const double half_width = WidthOf(tick.text) * 11 / 2;
    canvas.Line(std::array{Point{x, bottom}, Point{x, bottom + kTickLength}}, kFaintInk, 1);
    if (x - half_width < free_from) continue;
    canvas.Text({x, bottom + 17}, tick.text, {11, kFaintInk, Anchor::kMiddle});
    free_from = x + half_width + 3;
  }
  canvas.Text({frame.box.left + frame.box.width / 2, bottom + 35}, name,
              {.anchor = Anchor::kMiddle});
}

void DrawYAxis(const Frame& frame, std::string_view name, Canvas& canvas) {
  const double left = frame.box.left;
  for (const Tick& tick : frame.y.Ticks(frame.box.height / 40)) {
    const double y = frame.PixelOf({0, tick.value}).y;
    canvas.Line(std::array{Point{left - kTickLength, y}, Point{left, y}}, kFaintInk, 1);
    canvas.Text({left - 7, y + 4}, tick.text, {11, kFaintInk, Anchor::kEnd});
  }
  canvas.Text({left - kAxisWidth + 18, frame.box.top + frame.box.height / 2}, name,
              {.anchor = Anchor::kMiddle, .upward = true});
}

}  // namespace lowdim::server
