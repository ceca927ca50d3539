#include "client/cli/input/table/workbook.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include <cmath>
#include <map>
#include <utility>

#include "client/cli/input/table/xml_stream.h"

namespace lowdim::cli {
namespace {

using Style = Workbook::Style;

Style StyleOf(std::string_view format) {
  std::string letters;
  for (size_t at = 0; at < format.size(); ++at) {
    const char sign = format[at];
    if (sign == '"' || sign == '[') {
      at = std::min(format.size(), format.find(sign == '"' ? '"' : ']', at + 1));
    } else if (sign == '\\' || sign == '_' || sign == '*') {
      ++at;
    } else {
      letters += absl::ascii_tolower(sign);
    }
  }
  if (letters.find_first_of("dy") != std::string::npos || letters.find("mmm") != letters.npos)
    return Style::kDate;
  return letters.find(':') != std::string::npos ? Style::kClock : Style::kPlain;
}

// The standard reserves these numbers. The dates from 27 on are those of East Asian languages.
Style BuiltInStyle(int format) {
  if ((format >= 18 && format <= 21) || (format >= 45 && format <= 47)) return Style::kClock;
  const bool is_date = (format >= 14 && format <= 17) || format == 22 ||
                       (format >= 27 && format <= 31) || format == 36 || format == 50 ||
                       format == 51 || format == 54 || format == 57 || format == 58;
  return is_date ? Style::kDate : Style::kPlain;
}

std::vector<Style> ReadStyles(std::unique_ptr<ByteStream> bytes) {
  std::vector<Style> styles;
  std::map<int, Style> custom;
  bool is_of_cells = false;
  const auto on_start = [&](std::string_view name, const XmlStream::Attributes& attributes) {
    int format = 0;
    if (!absl::SimpleAtoi(std::string(attributes["numFmtId"]), &format)) format = 0;
    if (name == "numFmt") custom.try_emplace(format, StyleOf(attributes["formatCode"]));
    if (name == "cellXfs") is_of_cells = true;
    if (name != "xf" || !is_of_cells) return;
    styles.push_back(custom.contains(format) ? custom[format] : BuiltInStyle(format));
  };
  const auto on_end = [&](std::string_view name, const std::string& /*text*/) {
    if (name == "cellXfs") is_of_cells = false;
  };
  XmlStream(std::move(bytes), {on_start, on_end}).ParseAll();
  return styles;
}

std::vector<std::string> ReadSharedStrings(const ZipArchive& archive, const std::string& entry) {
  std::vector<std::string> strings;
  RichText string;
  const auto on_end = [&](std::string_view name, const std::string& text) {
    string.OnEnd(name, text);
    if (name != "si") return;
    strings.push_back(string.Take());
    archive.CheckUnpacked(2.0 * strings.size() * sizeof(std::string));
  };
  XmlStream(archive.Open(entry), {[&](auto name, const auto&) { string.OnStart(name); }, on_end})
      .ParseAll();
  return strings;
}

}  // namespace

Workbook::Workbook(const ZipArchive& archive) {
  std::map<std::string, std::string, std::less<>> entry_of_sheet;
  std::string strings_entry;
  std::string styles_entry;
  const auto on_relation = [&](std::string_view /*name*/, const XmlStream::Attributes& attributes) {
    const std::string target(attributes["Target"]);
    const std::string entry = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    const std::string_view type = attributes["Type"];
    if (type.ends_with("/worksheet")) entry_of_sheet[std::string(attributes["Id"])] = entry;
    if (type.ends_with("/sharedStrings")) strings_entry = entry;
    if (type.ends_with("/styles")) styles_entry = entry;
  };
  XmlStream(archive.Open("xl/_rels/workbook.xml.rels"), {on_relation}).ParseAll();
  const auto on_start = [&](std::string_view name, const XmlStream::Attributes& attributes) {
    if (attributes["date1904"] == "1" || attributes["date1904"] == "true") counts_from_1904 = true;
    const auto entry = entry_of_sheet.find(attributes["id"]);
    if (name != "sheet" || entry == entry_of_sheet.end()) return;
    sheets.push_back({std::string(attributes["name"]), std::move(entry->second),
                      !attributes["state"].empty() && attributes["state"] != "visible"});
    entry_of_sheet.erase(entry);
  };
  XmlStream(archive.Open(kWorkbookEntry), {on_start}).ParseAll();
  if (archive.Has(strings_entry)) strings = ReadSharedStrings(archive, strings_entry);
  if (archive.Has(styles_entry)) styles = ReadStyles(archive.Open(styles_entry));
}

std::string Workbook::DateOf(double days) const {
  constexpr double kLastDay = 2'958'466;
  if (!(std::abs(days) < kLastDay)) return fmt::format("{}", days);
  // Excel counts a 29 February 1900, which never was.
  const absl::CivilDay first =
      counts_from_1904 ? absl::CivilDay(1904, 1, 1) : absl::CivilDay(1899, 12, days < 60 ? 31 : 30);
  const int64_t milliseconds = std::llround(days * 86'400'000);
  const absl::Time time =
      absl::FromCivil(first, absl::UTCTimeZone()) + absl::Milliseconds(milliseconds);
  return absl::FormatTime(milliseconds % 86'400'000 == 0 ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%E*S", time,
                          absl::UTCTimeZone());
}

void RichText::OnEnd(std::string_view name, const std::string& text) {
  if (name == "t" && !is_phonetic_) text_ += text;
  if (name == "rPh") is_phonetic_ = false;
}

// XML cannot hold a carriage return, so spreadsheets escape it in a way of their own.
std::string RichText::Take() {
  return absl::StrReplaceAll(std::exchange(text_, ""),
                             {{"_x000D_", "\r"}, {"_x000A_", "\n"}, {"_x005F_", "_"}});
}

}  // namespace lowdim::cli
