// How people spell the cells of a table. The command line and the server both read cells by these
// rules, so that they agree on what a column holds. No cell has spaces at its ends.
//
// A number is 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace lowdim::tables {

enum class CellKind : uint8_t {
  kNumber,   // The cell is a number in any of the spellings above.
  kMissing,  // The cell is empty, NaN, NA, #DIV/0! or the like.
  kWord,
};

CellKind KindOf(std::string_view cell);
inline bool IsNumber(std::string_view cell) { return KindOf(cell) == CellKind::kNumber; }

// A cell such as $1,200 or 12,50 € as its two parts. Full-width digits and signs become ASCII. A
// percentage is an amount too, whose numeral is its fraction, as a spreadsheet holds it.
struct Amount {
  std::string numeral;
  std::string currency;  // It is empty for a bare number.
};
Amount AmountIn(std::string_view cell);

// Reads a feature's cell, which may be spelt in more ways than metadata, whose strings must stay as
// they are: with any unit, as in "CHF 12", "R$ 12" and "12 kg"; as a loss, "($12)"; or as a time of
// day or a duration, "1 days 02:30:00", which is its seconds in the unit ":".
Amount QuantityIn(std::string_view cell);

// A price may well lack its sign, but 15 among percentages or times could mean several things.
inline bool MayStandTogether(const std::string& unit, const std::string& other) {
  if (unit == other) return true;
  const std::string both = unit + other;
  return ((unit.empty() || other.empty()) && both != "%" && both != ":");
}

// `mark` is the decimal mark, '.' or ','. If `may_group` is set, the other may group thousands.
std::optional<double> ParseNumber(std::string_view cell, char mark = '.', bool may_group = false);
// Reads true or false, in any letter case.
std::optional<bool> ParseBoolean(std::string_view cell);

// Fewer words mean a gap among words, because "none" and "-" are categories like any other.
bool IsGapAmongWords(std::string_view cell);
bool IsGapAmongNumbers(std::string_view cell);

// Ignores the text's letter case.
bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> lower_case_words);

}  // namespace lowdim::tables
