// Dates as tables spell them: 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024 or
// Jan 31, 2024, each perhaps with a time of day.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lowdim::tables {

// Says which part leads a date that is all numbers. With kNone, nothing is a date.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst, kNone };

class DateReader {
 public:
  explicit DateReader(DateOrder order);

  // Returns the date as ISO 8601 spells it, with its time if it has one, or else nothing.
  std::optional<std::string> Read(std::string_view cell);

 private:
  std::vector<std::string> formats_;  // The last one to succeed comes first.
};

// Reads a day or a time as ISO 8601 spells it, or with a space for its T. No zone means UTC.
std::optional<absl::Time> ParseIsoTime(std::string_view text);

// Returns whether the cell is a date in any order, and is not spelt as ISO 8601 spells it.
bool IsLocalDate(std::string_view cell);

// Returns whether the cell, which was read as `iso`, has a year of two digits from 30 to 68.
// Spreadsheets put those in the 1900s, and C's library in the 2000s.
bool HasUnsureCentury(std::string_view cell, std::string_view iso);

// Returns the order in which most of these cells are dates. Returns nothing if another order reads
// them as well, but as other days.
std::optional<DateOrder> FindDateOrder(std::span<const std::string_view> cells);

}  // namespace lowdim::tables
