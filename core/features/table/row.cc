#include "core/features/table/row.h"

#include <cmath>
#include <cstdint>
#include <cstring>

namespace lowdim {
namespace {

constexpr char kGapTag = 0;
constexpr char kFloatTag = 1;
constexpr char kDoubleTag = 2;
constexpr char kWordTag = 3;

template <typename T>
void AppendTagged(char tag, T value, std::string& row) {
  row += tag;
  row.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

template <typename T>
std::optional<T> TakeValue(std::string_view& rest) {
  if (rest.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, rest.data(), sizeof(T));
  rest.remove_prefix(sizeof(T));
  return value;
}

std::optional<Cell> TakeCell(std::string_view& rest) {
  const std::optional<char> tag = TakeValue<char>(rest);
  if (tag == kGapTag) return Cell();
  if (tag == kWordTag) {
    const size_t size = TakeValue<uint32_t>(rest).value_or(0);
    if (size == 0 || size > rest.size()) return std::nullopt;
    const std::string_view word = rest.substr(0, size);
    rest.remove_prefix(size);
    return word;
  }
  double number = NAN;
  if (tag == kFloatTag) number = TakeValue<float>(rest).value_or(NAN);
  if (tag == kDoubleTag) number = TakeValue<double>(rest).value_or(NAN);
  if (!std::isfinite(static_cast<float>(number))) return std::nullopt;
  return number;
}

}  // namespace

void AppendNumberCell(double number, std::string& row) {
  if (std::isnan(number)) {
    row += kGapTag;
  } else if (static_cast<float>(number) == number) {
    AppendTagged(kFloatTag, static_cast<float>(number) + 0.0F, row);  // -0 becomes 0.
  } else {
    AppendTagged(kDoubleTag, number, row);
  }
}

void AppendWordCell(std::string_view word, std::string& row) {
  if (word.empty()) {
    row += kGapTag;
    return;
  }
  AppendTagged(kWordTag, static_cast<uint32_t>(word.size()), row);
  row += word;
}

std::optional<std::vector<Cell>> ReadCells(std::string_view row) {
  std::vector<Cell> cells;
  while (!row.empty()) {
    const std::optional<Cell> cell = TakeCell(row);
    if (!cell) return std::nullopt;
    cells.push_back(*cell);
  }
  return cells;
}

}  // namespace lowdim
