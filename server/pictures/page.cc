#include "server/pictures/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <png.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/embedded_files.h"

namespace lowdim::server {
namespace {

using nlohmann::json;

// Inside a script element only a < can end the data early.
std::string JsonOf(const json& value) {
  return absl::StrReplaceAll(value.dump(), {{"<", "\\u003c"}});
}

json GroupsOf(const Legend& legend) {
  json groups = json::array();
  for (const Group& group : legend.groups) {
    json corners = json::array();
    for (const Point& corner : CornersOf(group.style.marker))
      corners.push_back({corner.x, corner.y});
    groups.push_back({{"name", group.name},
                      {"color", HexOf(group.style.color)},
                      {"corners", corners},
                      {"count", group.count}});
  }
  return groups;
}

void WritePoints(const Scatter& scatter, TextFile& file) {
  constexpr size_t kNameCharacters = 200;
  constexpr size_t kTextCharacters = 400;
  for (size_t i = 0; i < scatter.points.size() && file.status().ok(); ++i) {
    const StoredDocument& stored = scatter.documents[i];
    const std::string& id = stored.document().id;
    const std::string shown = Printable(id, kNameCharacters);
    file.Print("{}[{:.6g},{:.6g},{},{},{},{}{}]", i == 0 ? "" : ",\n", scatter.points[i].x,
               scatter.points[i].y, scatter.legend.group_of[i], JsonOf(shown),
               JsonOf(Printable(scatter.values[i], kNameCharacters)),
               JsonOf(Printable(stored.text(), kTextCharacters)),
               shown == id ? "" : "," + JsonOf(id));
  }
}

Status WriteStrips(std::span<const StoredDocument> documents, const Thumbnails& thumbnails,
                   TextFile& file, const Context& context) {
  for (size_t first = 0; first < documents.size(); first += Thumbnails::kPerStrip) {
    LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    const size_t count = std::min(Thumbnails::kPerStrip, documents.size() - first);
    LOWDIM_ASSIGN_OR_RETURN(const std::string png,
                            thumbnails.Strip(documents.subspan(first, count)));
    file.Print("{}\"{}\"", first == 0 ? "" : ",\n", absl::Base64Escape(png));
  }
  return OkStatus();
}

}  // namespace

Thumbnails::Thumbnails(const Featurizer& featurizer, ImageShape shape, size_t count)
    : featurizer_(featurizer), full_(shape), small_(shape) {
  constexpr size_t kLongestSide = 64;
  constexpr size_t kMostValues = 48'000'000;
  while (std::max(small_.width, small_.height) > kLongestSide ||
         (count * small_.values() > kMostValues && small_.width * small_.height > 1)) {
    ++factor_;
    small_.width = (full_.width + factor_ - 1) / factor_;
    small_.height = (full_.height + factor_ - 1) / factor_;
  }
}

void Thumbnails::Render(const StoredDocument& document, std::span<uint8_t> pixels) const {
  const std::span<const float> features = document.segment->FeaturesOf(document.number).dense;
  std::vector<float> values(features.begin(), features.end());
  featurizer_.Invert(values);
  // Only an image's features have a known range, and only while they keep their length.
  const bool has_range =
      featurizer_.traits().is_bounded && featurizer_.metric() == Metric::kEuclidean;
  const double low = has_range ? 0 : std::ranges::min(values);
  const double high = has_range ? 1 : std::ranges::max(values);
  std::vector<double> sums(pixels.size());
  std::vector<double> counts(pixels.size());
  const size_t channels = full_.channels();
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t row = i / channels / full_.width / factor_;
    const size_t column = i / channels % full_.width / factor_;
    const size_t cell = (row * small_.width + column) * channels + i % channels;
    sums[cell] += values[i] - low;
    ++counts[cell];
  }
  for (size_t i = 0; i < pixels.size(); ++i) {
    const double level = sums[i] / counts[i] / (high - low);
    pixels[i] = level > 0 ? std::lround(255 * std::min(1.0, level)) : 0;
  }
}

StatusOr<std::string> Thumbnails::Strip(std::span<const StoredDocument> documents) const {
  std::vector<uint8_t> pixels(documents.size() * small_.values());
  for (size_t i = 0; i < documents.size(); ++i)
    Render(documents[i], std::span(pixels).subspan(i * small_.values(), small_.values()));
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = small_.width;
  image.height = small_.height * documents.size();
  image.format = small_.color ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    return Error(StatusCode::kInternal, "could not write thumbnails: {}", image.message);
  file.resize(size);
  return file;
}

void BeginPage(std::string_view printable_title, TextFile& file) {
  file.Print(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
)",
             EscapeMarkup(printable_title));
}

Status WriteScatterPage(const Scatter& scatter, const Thumbnails* thumbnails, TextFile& file,
                        const Context& context) {
  json about = {{"title", scatter.title},
                {"subtitle", scatter.subtitle},
                {"xName", scatter.x_name},
                {"yName", scatter.y_name},
                {"valueName", scatter.value_name},
                {"hasLegend", !scatter.legend.is_blank},
                {"groups", GroupsOf(scatter.legend)}};
  about["captions"] = json::array();
  for (const Caption& caption : scatter.captions)
    about["captions"].push_back({caption.at.x, caption.at.y, caption.text});
  if (thumbnails != nullptr) {
    about["thumbnails"] = {{"width", thumbnails->shape().width},
                           {"height", thumbnails->shape().height},
                           {"perStrip", Thumbnails::kPerStrip}};
  }
  BeginPage(scatter.title, file);
  // The console allows the style and the script by their hashes, so nothing may be added to them.
  file.Print("<style>{}</style>\n{}", EmbeddedFile("pictures/page.css"),
             EmbeddedFile("pictures/page.html"));
  file.Print(R"(<script type="application/json" id="data">{{"about":{},"points":[)", JsonOf(about));
  WritePoints(scatter, file);
  file.Write(R"(],"strips":[)");
  if (thumbnails != nullptr)
    LOWDIM_RETURN_IF_ERROR(WriteStrips(scatter.documents, *thumbnails, file, context));
  file.Print("]}}</script>\n<script type=\"module\">{}</script>\n",
             EmbeddedFile("pictures/page.js"));
  return file.status();
}

}  // namespace lowdim::server
