// What a picture is drawn on. Positions are in pixels from the top left.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "server/pictures/style.h"
#include "server/pictures/text_file.h"

namespace lowdim::server {

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

enum class Anchor : uint8_t { kStart, kMiddle, kEnd };

struct Font {
  double size = 12;
  Color color = kInk;
  Anchor anchor = Anchor::kStart;
  bool bold = false;
  bool upward = false;
};

class Canvas {
 public:
  virtual ~Canvas() = default;

  virtual void Line(std::span<const Point> points, Color color, double width) = 0;
  virtual void Marks(std::span<const Point> points, Style style, Dots dots) = 0;
  // On its baseline. The text must be Printable.
  virtual void Text(Point at, std::string_view text, const Font& font) = 0;
  virtual Status Finish() = 0;
};

// Both start white.
std::unique_ptr<Canvas> MakeSvgCanvas(int width, int height, TextFile& file);
std::unique_ptr<Canvas> MakePngCanvas(int width, int height, TextFile& file);

}  // namespace lowdim::server
