#include "client/cli/input/table/metadata.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// A plus sign or a leading zero, as in +49 or 007, would be lost in a number.
bool HasCodePrefix(std::string_view word) {
  return word.starts_with('+') ||
         (word.size() > 1 && word[0] == '0' && absl::ascii_isdigit(word[1]));
}

// Postcodes, telephone numbers and part numbers look like numbers, but must stay strings.
bool IsCode(std::string_view cell) {
  constexpr size_t kLongestInteger = 18;
  const bool has_mark = cell.find_first_of(".,") != std::string_view::npos;
  const bool has_bare_exponent = cell.find_first_of("eE") != std::string_view::npos &&
                                 cell.find_first_of("+-", 1) == std::string_view::npos;
  return HasCodePrefix(cell) || (!has_mark && (has_bare_exponent || cell.size() > kLongestInteger));
}

bool IsQuantity(std::string_view cell) { return IsNumber(cell) && !IsCode(cell); }

bool IsBoolean(std::string_view cell) { return tables::ParseBoolean(cell).has_value(); }

}  // namespace

v1::Value TypedValue(const std::string& word) {
  const std::string numeral = tables::AmountIn(word).numeral;
  const bool is_numeral =
      numeral.find_first_not_of("0123456789-+.eE") == std::string::npos && !HasCodePrefix(numeral);
  const bool is_whole = numeral.find_first_of(".eE") == std::string::npos;
  v1::Value value;
  if (int64_t whole = 0; is_numeral && absl::SimpleAtoi(numeral, &whole)) {
    value.set_int_value(whole);
  } else if (double real = 0;
             is_numeral && !is_whole && absl::SimpleAtod(numeral, &real) && std::isfinite(real)) {
    value.set_double_value(real);
  } else if (IsBoolean(word)) {
    value.set_bool_value(EqualsIgnoringCase(word, "true"));
  } else {
    value.set_string_value(word);
  }
  return value;
}

MetadataColumn::MetadataColumn(std::string name, const ColumnSample& sample, NumberReader numbers,
                               std::optional<DateOrder> date_order)
    : name_(std::move(name)), numbers_(numbers) {
  std::vector<std::string_view> cells = sample.cells;
  std::erase_if(cells, [](std::string_view cell) { return KindOf(cell) == CellKind::kMissing; });
  const auto is_object = [](std::string_view cell) { return cell.starts_with('{'); };
  if (sample.form == ColumnForm::kTags) {
    type_ = Type::kLists;
  } else if (sample.form == ColumnForm::kNumbers) {
    numbers_ = NumberReader('.', ',');
    // As in a table of text, the longest integers are codes.
    const auto is_a_code = [](double one) { return std::abs(one) >= 1e18 && std::abs(one) < 2e19; };
    type_ = std::ranges::any_of(sample.numbers, is_a_code) ? Type::kStrings : Type::kNumbers;
  } else if (EqualsIgnoringCase(name_, "metadata") && std::ranges::all_of(cells, is_object)) {
    type_ = Type::kJson;
  } else if (!cells.empty() && LearnNumbers(cells)) {
    type_ = Type::kNumbers;
  } else if (!cells.empty() && std::ranges::all_of(cells, IsBoolean)) {
    type_ = Type::kBooleans;
  } else if (LearnDates(cells, date_order)) {
    type_ = Type::kDates;
  }
}

// Amounts in several currencies cannot be compared, so they stay strings.
bool MetadataColumn::LearnNumbers(std::span<const std::string_view> cells) {
  std::vector<std::string> numerals;
  for (const std::string_view cell : cells) {
    tables::Amount amount = tables::AmountIn(cell);
    if (currency_.empty()) currency_ = amount.currency;
    if (!IsQuantity(amount.numeral) || !IsInOwnCurrency(amount)) return false;
    numerals.push_back(std::move(amount.numeral));
  }
  numbers_.Learn(std::vector<std::string_view>(numerals.begin(), numerals.end()));
  return true;
}

// ISO dates stay strings, since the server compares those as they are. A few cells that are no
// dates do not turn the column into strings, for then its ranges would be wrong without a word.
bool MetadataColumn::LearnDates(std::span<const std::string_view> cells,
                                std::optional<DateOrder> order) {
  constexpr size_t kEnoughToTell = 100;
  const auto first = cells.first(std::min(cells.size(), kEnoughToTell));
  if (order == DateOrder::kNone ||
      2 * std::ranges::count_if(first, tables::IsLocalDate) <= std::ssize(first))
    return false;
  dates_.emplace(name_, cells, order);
  return true;
}

void MetadataColumn::Store(const std::string& padded_cell, v1::Record& record) {
  const std::string cell(absl::StripAsciiWhitespace(padded_cell));
  if (cell.empty() || (type_ != Type::kStrings && KindOf(cell) == CellKind::kMissing)) return;
  if (type_ == Type::kJson) {
    ReadMetadataJson(cell, record);
    return;
  }
  std::optional<v1::Value> value = ValueIn(type_ == Type::kStrings ? padded_cell : cell);
  if (!value) {
    throw Failure("{} does not fit the first rows, which have {}; {} the column is read as strings",
                  Quoted(cell), Describe(),
                  type_ == Type::kDates ? "mend it, or pass --dates none so that"
                                        : "move this row up, so that");
  }
  (*record.mutable_metadata())[name_] = *std::move(value);
}

std::optional<v1::Value> MetadataColumn::ValueIn(const std::string& cell) {
  if (type_ == Type::kNumbers) {
    const tables::Amount amount = tables::AmountIn(cell);
    if (!IsQuantity(amount.numeral) || !IsInOwnCurrency(amount)) return std::nullopt;
    return NumberIn(amount.numeral);
  }
  v1::Value value;
  if (type_ == Type::kBooleans) {
    if (!IsBoolean(cell)) return std::nullopt;
    value.set_bool_value(EqualsIgnoringCase(cell, "true"));
    return value;
  }
  const std::optional<std::string> text = dates_ ? dates_->Read(cell) : cell;
  if (!text) return std::nullopt;
  value.set_string_value(*text);
  return value;
}

std::string MetadataColumn::Describe() const {
  constexpr std::array kNames = {"strings", "numbers", "booleans", "dates", "JSON", "lists"};
  return fmt::format("{} as {}", Quoted(name_), kNames[static_cast<size_t>(type_)]);
}

v1::Value MetadataColumn::NumberIn(const std::string& cell) {
  v1::Value value;
  if (int64_t whole = 0; absl::SimpleAtoi(cell, &whole)) {
    value.set_int_value(whole);
    return value;
  }
  const double real = numbers_.ReadDouble(cell);
  if (!std::isfinite(real)) throw Failure("{} is too large", Quoted(cell));
  const bool has_fraction =
      cell.find_first_of(numbers_.has_decimal_commas() ? ",eE" : ".eE") != std::string::npos;
  if (has_fraction || std::abs(real) > 0x1p53) {
    value.set_double_value(real);
  } else {
    value.set_int_value(static_cast<int64_t>(real));
  }
  return value;
}

}  // namespace lowdim::cli
