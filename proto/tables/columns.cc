#include "proto/tables/columns.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "proto/tables/cells.h"
#include "proto/tables/dates.h"

namespace lowdim::tables {
namespace {

constexpr size_t kFewestToTell = 8;  // What fewer cells show may be chance.

// Counts cells, and tells whether they take more values than a short scale has.
class Tally {
 public:
  void Add(std::string_view cell) {
    ++count_;
    if (!are_varied() && std::ranges::count(distinct_, cell) == 0) distinct_.push_back(cell);
  }
  size_t count() const { return count_; }
  bool are_varied() const { return distinct_.size() > kLongestScale; }

 private:
  static constexpr size_t kLongestScale = 10;

  size_t count_ = 0;
  std::vector<std::string_view> distinct_;
};

// Cells such as "1 day" and "2 weeks" are words, so a unit in letters must be that of the first.
bool IsQuantityIn(std::string_view cell, std::string& unit) {
  if (IsNumber(AmountIn(cell).numeral)) return true;
  const Amount quantity = QuantityIn(cell);
  if (!IsNumber(quantity.numeral)) return false;
  if (unit.empty()) unit = quantity.currency;
  return quantity.currency.empty() || quantity.currency == unit;
}

bool AreMostlyDates(std::span<const std::string_view> words) {
  constexpr size_t kTried = 15;  // Each try is slow.
  const size_t tried = std::min(kTried, words.size());
  size_t dates = 0;
  for (size_t i = 0; i < tried; ++i) {
    const std::string_view word = words[i * words.size() / tried];
    if (ParseIsoTime(word) || IsLocalDate(word)) ++dates;
  }
  return 2 * dates > tried;
}

// Returns "id" for "customer_id", "Customer ID" and "customerId".
std::string_view LastWordOf(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  size_t start = name.size();
  while (start > 0 && absl::ascii_isalpha(name[start - 1])) {
    --start;
    if (start > 0 && absl::ascii_isupper(name[start]) && absl::ascii_islower(name[start - 1]))
      break;
  }
  return name.substr(start);
}

// A measurement may have one of these names too, as a price index has. R calls a first column that
// had no name X, but beside a Y that is a coordinate.
bool SuggestsACounter(size_t col, std::span<const std::string> names) {
  if (names[col] == "X") return col == 0 && std::ranges::count(names, "Y") == 0;
  return IsAnyOf(names[col], {"index", "idx", "row", "rowid", "row_number"});
}

}  // namespace

size_t RowsOfHead(size_t columns) {
  constexpr size_t kEnoughCells = 250'000;
  return std::clamp<size_t>(kEnoughCells / std::max<size_t>(1, columns), 100, 10'000);
}

Content ContentOf(std::span<const std::string_view> cells) {
  Tally numbers;
  Tally words;
  std::vector<std::string_view> all_words;
  size_t booleans = 0;
  bool are_whole = true;
  std::string unit;
  for (const std::string_view cell : cells) {
    const CellKind kind = KindOf(cell);
    if (kind == CellKind::kMissing) continue;
    const bool is_boolean = kind == CellKind::kWord && ParseBoolean(cell).has_value();
    if (kind == CellKind::kNumber || is_boolean || IsQuantityIn(cell, unit)) {
      numbers.Add(cell);
      booleans += is_boolean ? 1 : 0;
      are_whole = are_whole && cell.find_first_of(".,") == std::string_view::npos;
    } else {
      words.Add(cell);
      all_words.push_back(cell);
    }
  }
  const size_t filled = numbers.count() + words.count();
  if (filled == 0) return Content::kNothing;
  const bool words_prevail = words.count() > numbers.count();
  if (words_prevail && AreMostlyDates(all_words)) return Content::kDates;
  const bool words_are_common = words.count() >= 5 && 20 * words.count() >= filled;
  const bool holds_words =
      numbers.are_varied()
          ? words.are_varied() && (words_prevail || (are_whole && words_are_common))
          : words_prevail || words_are_common;
  if (holds_words) return Content::kWords;
  return 2 * booleans > numbers.count() ? Content::kBooleans : Content::kNumbers;
}

bool IsNameOfRowNames(std::string_view name) {
  return IsAnyOf(name, {"", "#", "...1", "row.names", "rownames", "unnamed: 0"});
}

bool IsRowCounter(size_t col, std::span<const double> numbers, std::span<const std::string> names) {
  if (!std::ranges::all_of(numbers, [](double one) { return one == std::floor(one); }))
    return false;
  const std::string_view name = names.empty() ? std::string_view("no name") : names[col];
  if ((!name.empty() && IsNameOfRowNames(name)) ||
      IsAnyOf(name, {"__index_level_0__", "level_0", "unnamed: 0.1"})) {
    return true;
  }
  if (numbers.size() < kFewestToTell) return false;
  const bool is_an_id = IsAnyOf(LastWordOf(name), {"id"});
  if (is_an_id || (!names.empty() && SuggestsACounter(col, names))) {
    const size_t distinct = absl::flat_hash_set<double>(numbers.begin(), numbers.end()).size();
    // Doubles cannot tell the longest IDs apart.
    if (is_an_id && std::abs(numbers[0]) > 0x1p53) return true;
    return is_an_id ? 2 * distinct > numbers.size() : distinct == numbers.size();
  }
  size_t skips = 0;
  for (size_t i = 1; i < numbers.size(); ++i) skips += numbers[i] == numbers[i - 1] + 1 ? 0 : 1;
  if (20 * skips > numbers.size()) return false;
  if (IsAnyOf(LastWordOf(name), {"no", "nr", "num", "number"})) return true;
  // A long run from elsewhere is of serial numbers, unless it is of years or of seconds since 1970.
  constexpr size_t kFewestSerials = 30;
  const bool are_years = numbers[0] >= 1500 && numbers.back() <= 2100;
  const bool are_serials = numbers.size() >= kFewestSerials && numbers[0] > 1 && numbers[0] < 1e9;
  return (numbers[0] == 0 || numbers[0] == 1 || (are_serials && !are_years)) &&
         std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
}

Words SortOfWords(std::string_view name, std::span<const std::string_view> cells) {
  absl::flat_hash_set<std::string_view> distinct;
  size_t filled = 0;
  size_t spaces = 0;
  for (const std::string_view cell : cells) {
    if (IsGapAmongWords(cell)) continue;
    ++filled;
    if (distinct.insert(cell).second) spaces += std::ranges::count(cell, ' ');
  }
  const bool are_phrases = spaces >= 2 * distinct.size();
  const bool are_rare = 2 * filled < cells.size();
  if (IsAnyOf(LastWordOf(name), {"comment", "comments", "note", "notes", "remark", "remarks"}) ||
      (are_rare && (are_phrases || filled < kFewestToTell))) {
    return Words::kRemarks;
  }
  const bool seldom_repeat =
      filled < 2 * kFewestToTell ? distinct.size() == filled : 2 * distinct.size() > filled;
  if (!seldom_repeat) return Words::kCategories;
  return are_phrases ? Words::kRemarks : Words::kNames;
}

}  // namespace lowdim::tables
