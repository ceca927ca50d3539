#include "proto/tables/dates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <utility>

namespace lowdim::tables {
namespace {

constexpr std::array kDateOrders = {DateOrder::kDayFirst, DateOrder::kMonthFirst,
                                    DateOrder::kYearFirst};

// In these formats a space stands for any number of spaces, and %b for a month's English name.
std::vector<std::string> DayFormats(DateOrder order) {
  if (order == DateOrder::kNone) return {};
  std::vector<std::string> formats = {"%Y-%m-%d",    "%Y/%m/%d",      "%Y.%m.%d",     "%d %b %Y",
                                      "%d-%b-%Y",    "%d-%b-%y",      "%b %d, %Y",    "%b %d %Y",
                                      "%d%b%Y",      "%A, %B %d, %Y", "%A, %d %B %Y", "%Y. %m. %d.",
                                      "%Y年%m月%d日"};
  if (order == DateOrder::kDayFirst)
    formats.insert(formats.end(), {"%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d.%m.%y"});
  if (order == DateOrder::kMonthFirst)
    formats.insert(formats.end(), {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"});
  if (order == DateOrder::kYearFirst) formats.insert(formats.end(), {"%y/%m/%d", "%y.%m.%d"});
  return formats;
}

bool CouldBeDate(std::string_view cell) {
  constexpr size_t kShortest = 6;
  constexpr size_t kLongest = 40;
  return cell.size() >= kShortest && cell.size() <= kLongest &&
         std::ranges::count_if(cell, absl::ascii_isdigit) >= 3 &&
         (cell.find_first_of("-/. ") != cell.find_last_of("-/. ") || cell.ends_with("日") ||
          (cell.size() == 9 && absl::ascii_isdigit(cell[0]) && absl::ascii_isalpha(cell[2])));
}

// Versions have dots too, so with a year of two digits each part must have two.
bool MayBeVersion(std::string_view cell, std::string_view format) {
  const bool has_short_parts = format.starts_with("%d.%m.%y") || format.starts_with("%y.");
  return has_short_parts && (cell.size() < 8 || cell[2] != '.' || cell[5] != '.');
}

std::vector<std::string> DatesAmong(std::span<const std::string_view> cells, DateOrder order) {
  DateReader reader(order);
  std::vector<std::string> dates;
  for (const std::string_view cell : cells) {
    if (std::optional<std::string> date = reader.Read(cell)) dates.push_back(*std::move(date));
  }
  return dates;
}

}  // namespace

DateReader::DateReader(DateOrder order) {
  for (const std::string& day : DayFormats(order)) {
    for (const char* time : {"", " %H:%M", " %H:%M:%E*S", " %I:%M %p", " %I:%M:%S %p"})
      formats_.push_back(day + time);
  }
  if (order != DateOrder::kNone) formats_.emplace_back("%Y-%m-%d%ET%H:%M:%E*S");
}

std::optional<std::string> DateReader::Read(std::string_view cell) {
  if (!CouldBeDate(cell)) return std::nullopt;
  for (std::string& format : formats_) {
    if (MayBeVersion(cell, format)) continue;
    absl::Time time;
    if (!absl::ParseTime(format, {cell.data(), cell.size()}, &time, nullptr)) continue;
    // %Y takes any number of digits, so it would make a date of a version such as 1.2.10.
    const int64_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
    if (year < 1000 || year > 9999) continue;
    const bool has_time = format.find(':') != std::string::npos;
    std::swap(format, formats_.front());
    return absl::FormatTime(has_time ? "%Y-%m-%dT%H:%M:%E*S" : "%Y-%m-%d", time,
                            absl::UTCTimeZone());
  }
  return std::nullopt;
}

std::optional<absl::Time> ParseIsoTime(std::string_view text) {
  constexpr size_t kMonthLength = 7;
  constexpr size_t kDayLength = 10;
  constexpr size_t kLongestTime = 40;
  if (text.size() < kDayLength || text.size() > kLongestTime || text[kMonthLength] != '-' ||
      !absl::ascii_isdigit(text[kDayLength - 1]))
    return std::nullopt;
  std::string iso(text);
  if (iso.size() == kDayLength) iso += "T00:00";
  if (iso[kDayLength] == ' ') iso[kDayLength] = 'T';
  absl::StrReplaceAll({{"UTC", "Z"}, {",", "."}}, &iso);
  // A space in a format stands for any number of spaces, or for none.
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M:%E*S %Ez",
                             "%Y-%m-%d%ET%H:%M", "%Y-%m-%d%ET%H:%M %Ez", "%Y-%m-%d%ET%H"}) {
    if (absl::Time time; absl::ParseTime(format, iso, &time, nullptr)) return time;
  }
  return std::nullopt;
}

bool IsLocalDate(std::string_view cell) {
  if (!CouldBeDate(cell)) return false;
  return std::ranges::any_of(kDateOrders, [&](DateOrder order) {
    const std::optional<std::string> iso = DateReader(order).Read(cell);
    return iso && !cell.starts_with(iso->substr(0, iso->find('T')));
  });
}

bool HasUnsureCentury(std::string_view cell, std::string_view iso) {
  const std::string_view year = iso.substr(0, 4);
  return year >= "2030" && cell.find(year) == std::string_view::npos;
}

std::optional<DateOrder> FindDateOrder(std::span<const std::string_view> cells) {
  const auto by_day = DatesAmong(cells, DateOrder::kDayFirst);
  const auto by_month = DatesAmong(cells, DateOrder::kMonthFirst);
  const auto by_year = DatesAmong(cells, DateOrder::kYearFirst);
  const size_t most = std::max({by_day.size(), by_month.size(), by_year.size()});
  const auto& best = by_day.size() == most ? by_day : by_month.size() == most ? by_month : by_year;
  for (const auto* other : {&by_month, &by_year}) {
    if (other->size() == most && *other != best) return std::nullopt;
  }
  if (&best == &by_month) return DateOrder::kMonthFirst;
  // Nearly all dates such as 13/03/24 can be read from either end, so one typo would decide.
  if (by_day != by_year && 2 * std::min(by_day.size(), by_year.size()) > most) return std::nullopt;
  return &best == &by_day ? DateOrder::kDayFirst : DateOrder::kYearFirst;
}

}  // namespace lowdim::tables
