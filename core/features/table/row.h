// A row of a table as an Input: its cells, back to back. A cell is a byte that says what follows:
//
//   0  nothing, for a gap      2  a double
//   1  a float                 3  a length (u32), and that many bytes of UTF-8
//
// A number is a float if that loses nothing, so equal rows have equal bytes. A date is its number
// of seconds since 1970.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace lowdim {

// A cell is a gap, a number within the range of floats, or a word.
using Cell = std::variant<std::monostate, double, std::string_view>;

// NaN is a gap.
void AppendNumberCell(double number, std::string& row);
// The empty word is a gap.
void AppendWordCell(std::string_view word, std::string& row);

// Returns nothing if the bytes are malformed. The words point into them.
std::optional<std::vector<Cell>> ReadCells(std::string_view row);

}  // namespace lowdim
