#include "core/retrieval/times.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <algorithm>
#include <utility>

#include "proto/tables/dates.h"

namespace lowdim {
namespace {

constexpr size_t kYearLength = 4;
constexpr size_t kMonthLength = 7;
constexpr size_t kDayLength = 10;

// Most strings are no times, and this tells so without parsing them.
bool BeginsWithYear(std::string_view text) {
  return text.size() > kYearLength && (text[kYearLength] == '-' || text[kYearLength] == '/') &&
         std::ranges::all_of(text.substr(0, kYearLength), absl::ascii_isdigit);
}

std::string WithIsoSeparators(std::string_view text) {
  std::string iso(text);
  iso[kYearLength] = '-';
  if (iso.size() > kMonthLength && iso[kMonthLength] == '/') iso[kMonthLength] = '-';
  if (iso.size() > kDayLength && iso[kDayLength] == ' ') iso[kDayLength] = 'T';
  return iso;
}

void ReplaceByTimeKey(Scalar& value) {
  auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return;
  if (std::optional<std::string> key = TimeKey(*text)) *text = *std::move(key);
}

}  // namespace

std::optional<std::string> TimeKey(std::string_view text) {
  if (!BeginsWithYear(text)) return std::nullopt;
  const std::string iso = WithIsoSeparators(text);
  if (const std::optional<absl::Time> time = tables::ParseIsoTime(iso)) {
    std::string key = absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*S", *time, absl::UTCTimeZone());
    if (key.ends_with("T00:00:00")) key.resize(key.find('T'));
    return key;
  }
  if (iso == text) return std::nullopt;
  // The ending keeps the code 2024/001 from being equal to 2024-001, and changes no other order.
  return iso + '\0' + std::string(text.substr(kYearLength, kDayLength - kYearLength + 1));
}

Filter WithTimeKeys(Filter filter) {
  for (Filter& part : filter.parts) part = WithTimeKeys(std::move(part));
  if (!filter.key) return filter;
  if (filter.lower) ReplaceByTimeKey(filter.lower->value);
  if (filter.upper) ReplaceByTimeKey(filter.upper->value);
  std::ranges::for_each(filter.values, ReplaceByTimeKey);
  std::ranges::sort(filter.values);  // Each repeat would cost a pass over its matches.
  filter.values.erase(std::ranges::unique(filter.values).begin(), filter.values.end());
  return filter;
}

}  // namespace lowdim
