#include "server/pictures/scatter.h"

#include "server/pictures/axes.h"

namespace lowdim::server {

void DrawScatter(const Scatter& scatter, double width, double height, Canvas& canvas) {
  constexpr double kHeading = 60;
  constexpr double kMargin = 16;
  const auto room = [&](double character) { return (width - kAxisWidth) / character; };
  canvas.Text({kAxisWidth, 26}, Printable(scatter.title, room(11)), {.size = 16, .bold = true});
  canvas.Text({kAxisWidth, 46}, Printable(scatter.subtitle, room(6.6)), {.color = kFaintInk});

  Box box{kAxisWidth, kHeading, width - kAxisWidth - kMargin, height - kHeading - kAxisHeight};
  if (!scatter.legend.is_blank) {
    const auto layout = LegendLayout::Within(scatter.legend.groups, width / 3, box.height);
    box.width -= layout.width();
    DrawLegend(scatter.legend.groups, layout, {box.right() + kMargin, box.top}, canvas);
  }
  const Frame frame = Frame::Around(scatter.points, box);
  DrawBorder(box, kRule, 1, canvas);
  DrawXAxis(frame, frame.x.Ticks(box.width / 80), scatter.x_name, canvas);
  if (!scatter.y_name.empty()) DrawYAxis(frame, scatter.y_name, canvas);
  DrawPoints(frame.PixelsOf(scatter.points), scatter.legend,
             Dots::For(scatter.points.size(), box.width * box.height), canvas);
}

}  // namespace lowdim::server
