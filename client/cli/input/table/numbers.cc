#include "client/cli/input/table/numbers.h"

#include <absl/strings/numbers.h>

#include <cmath>
#include <cstdint>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// Returns the decimal mark if the cell is a number under only one of the two marks.
std::optional<char> MarkShownBy(std::string_view cell) {
  const bool with_point = tables::ParseNumber(cell, '.', true).has_value();
  if (with_point == tables::ParseNumber(cell, ',', true).has_value()) return std::nullopt;
  return with_point ? '.' : ',';
}

}  // namespace

NumberReader::NumberReader(std::optional<char> mark, char separator, bool has_typed_numbers)
    : mark_(mark), mark_is_certain_(mark.has_value()), separator_(separator) {
  if (has_typed_numbers && !mark) mark_ = '.';
}

void NumberReader::Learn(std::span<const std::string_view> cells) {
  if (mark_) return;
  size_t points = 0;
  size_t commas = 0;
  for (const std::string_view cell : cells) {
    if (const std::optional<char> mark = MarkShownBy(cell)) ++(mark == '.' ? points : commas);
  }
  if (points + commas == 0) return;
  mark_ = points >= commas ? '.' : ',';
  mark_is_certain_ = true;
}

void NumberReader::AssumeMarkOf(std::string_view cell) {
  Learn({&cell, 1});
  if (mark_ || KindOf(cell) != CellKind::kNumber) return;
  // Semicolons are used where the comma marks decimals. Elsewhere the point does, by custom.
  const char usual_mark = separator_ == ';' ? ',' : '.';
  if (cell.find(usual_mark) == std::string_view::npos) {
    throw Failure(
        "{} is ambiguous: its {} may mark decimals or thousands; pass --decimal comma or "
        "--decimal point",
        Quoted(cell), usual_mark == '.' ? "comma" : "point");
  }
  mark_ = usual_mark;
}

long double NumberReader::Read(std::string_view cell) {
  constexpr double kLastWholeDouble = 0x1p53;
  const double value = ReadDouble(cell);
  const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
  if (uint64_t whole = 0; std::abs(value) >= kLastWholeDouble &&
                          absl::SimpleAtoi({digits.data(), digits.size()}, &whole)) {
    return std::copysign(static_cast<long double>(whole), value);
  }
  if (std::isfinite(static_cast<float>(value))) return value;
  throw Failure("{} is beyond the range of 32-bit floats", Quoted(cell));
}

double NumberReader::ReadDouble(std::string_view cell) {
  if (!mark_ && cell.find_first_of(".,") != std::string_view::npos) AssumeMarkOf(cell);
  if (const std::optional<double> value =
          tables::ParseNumber(cell, mark_.value_or('.'), mark_is_certain_)) {
    return *value;
  }
  if (cell.empty()) throw Failure("the value is missing");
  const CellKind kind = KindOf(cell);
  if (kind == CellKind::kMissing) throw Failure("{} is not a finite number", Quoted(cell));
  if (kind == CellKind::kWord) throw Failure("{} is not a number", Quoted(cell));
  throw Failure("{} does not fit the decimal {} of the other numbers; see --decimal", Quoted(cell),
                has_decimal_commas() ? "commas" : "points");
}

}  // namespace lowdim::cli
