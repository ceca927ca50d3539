#include <cairo.h>
#include <fontconfig/fontconfig.h>

#include <filesystem>
#include <mutex>
#include <numbers>
#include <string>

#include "server/pictures/canvas.h"

namespace lowdim::server {
namespace {

// A wheel brings its own font, since the system may have none, nor any settings for fonts.
void UseBundledFonts() {
  std::error_code ignored;
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() /
      "lib/lowdim/fonts";
  if (!std::filesystem::is_directory(folder, ignored)) return;
  FcConfig* const config = FcConfigCreate();
  FcConfigAppFontAddDir(config, reinterpret_cast<const FcChar8*>(folder.c_str()));
  FcConfigSetCurrent(config);
  FcConfigDestroy(config);
}

// After a failure cairo's objects do nothing, and keep the reason for Finish.
class PngCanvas final : public Canvas {
 public:
  PngCanvas(int width, int height, TextFile& file)
      : file_(file),
        surface_(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height),
                 cairo_surface_destroy),
        pen_(cairo_create(surface_.get()), cairo_destroy) {
    Dip(0xFFFFFF);
    cairo_paint(pen());
  }

  void Line(std::span<const Point> points, Color color, double width) override {
    Dip(color);
    cairo_set_line_width(pen(), width);
    for (const Point& point : points) cairo_line_to(pen(), point.x, point.y);
    cairo_stroke(pen());
  }

  void Marks(std::span<const Point> points, Style style, Dots dots) override {
    const std::span<const Point> corners = CornersOf(style.marker);
    Dip(style.color, dots.opacity);
    for (const Point& point : points) {
      if (corners.empty()) cairo_arc(pen(), point.x, point.y, dots.radius, 0, 2 * std::numbers::pi);
      for (const Point& corner : corners)
        cairo_line_to(pen(), point.x + corner.x * dots.radius, point.y + corner.y * dots.radius);
      cairo_fill(pen());
    }
  }

  void Text(Point at, std::string_view text, const Font& font) override {
    const std::string terminated(text);
    cairo_save(pen());
    cairo_select_font_face(pen(), "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                           font.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen(), font.size);
    cairo_text_extents_t extents;
    cairo_text_extents(pen(), terminated.c_str(), &extents);
    cairo_translate(pen(), at.x, at.y);
    if (font.upward) cairo_rotate(pen(), -std::numbers::pi / 2);
    const double left = -extents.x_advance * static_cast<int>(font.anchor) / 2;
    if (font.has_halo) {
      cairo_move_to(pen(), left, 0);
      cairo_text_path(pen(), terminated.c_str());
      Dip(0xFFFFFF);
      cairo_set_line_width(pen(), 3);
      cairo_set_line_join(pen(), CAIRO_LINE_JOIN_ROUND);
      cairo_stroke(pen());
    }
    Dip(font.color);
    cairo_move_to(pen(), left, 0);
    cairo_show_text(pen(), terminated.c_str());
    cairo_new_path(pen());
    cairo_restore(pen());
  }

  Status Finish() override {
    const auto write = [](void* file, const unsigned char* data, unsigned size) {
      static_cast<TextFile*>(file)->Write({reinterpret_cast<const char*>(data), size});
      return CAIRO_STATUS_SUCCESS;
    };
    cairo_status_t status = cairo_status(pen());
    if (status == CAIRO_STATUS_SUCCESS)
      status = cairo_surface_write_to_png_stream(surface_.get(), write, &file_);
    if (status == CAIRO_STATUS_SUCCESS) return file_.status();
    return Error(StatusCode::kInternal, "could not draw the PNG: {}",
                 cairo_status_to_string(status));
  }

 private:
  cairo_t* pen() const { return pen_.get(); }

  void Dip(Color color, double opacity = 1) {
    const auto part = [&](int shift) { return (color >> shift & 0xFF) / 255.0; };
    cairo_set_source_rgba(pen(), part(16), part(8), part(0), opacity);
  }

  TextFile& file_;
  std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface_;
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> pen_;
};

}  // namespace

std::unique_ptr<Canvas> MakePngCanvas(int width, int height, TextFile& file) {
  static std::once_flag has_fonts;
  std::call_once(has_fonts, UseBundledFonts);
  return std::make_unique<PngCanvas>(width, height, file);
}

}  // namespace lowdim::server
