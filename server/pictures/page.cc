#include "server/pictures/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "server/pictures/page_assets.h"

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
    file.Print("{}[{:.6g},{:.6g},{},{},{},{}]", i == 0 ? "" : ",\n", scatter.points[i].x,
               scatter.points[i].y, scatter.legend.group_of[i],
               JsonOf(Printable(stored.document().id, kNameCharacters)),
               JsonOf(Printable(scatter.values[i], kNameCharacters)),
               JsonOf(Printable(stored.text(), kTextCharacters)));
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
  if (thumbnails != nullptr) {
    about["thumbnails"] = {{"width", thumbnails->shape().width},
                           {"height", thumbnails->shape().height},
                           {"perStrip", Thumbnails::kPerStrip}};
  }
  BeginPage(scatter.title, file);
  file.Print("<style>\n{}</style>\n{}", kPageCss, kPageBody);
  file.Print(R"(<script type="application/json" id="data">{{"about":{},"points":[)", JsonOf(about));
  WritePoints(scatter, file);
  file.Write(R"(],"strips":[)");
  if (thumbnails != nullptr)
    LOWDIM_RETURN_IF_ERROR(WriteStrips(scatter.documents, *thumbnails, file, context));
  file.Print("]}}</script>\n<script type=\"module\">\n{}</script>\n", kPageScript);
  return file.status();
}

}  // namespace lowdim::server
