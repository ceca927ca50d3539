#include "client/cli/input/table/value_column.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// This spares nearly every cell the slower tests.
bool IsBareNumeral(std::string_view cell) {
  return !cell.empty() && absl::ascii_isdigit(cell.back()) &&
         cell.find(':') == std::string_view::npos &&
         absl::ascii_isdigit(cell[cell.size() > 1 && cell[0] == '-' ? 1 : 0]);
}

}  // namespace

ValueColumn::ValueColumn(size_t col, std::string name, tables::Content content,
                         const ColumnSample& sample, std::optional<DateOrder> date_order)
    : col_(col), name_(std::move(name)), content_(content) {
  if (content == tables::Content::kDates) dates_.emplace(name_, sample.cells, date_order);
  for (size_t i = 0; i < sample.cells.size() && holds_numbers() && unit_.empty(); ++i) {
    if (IsBareNumeral(sample.cells[i])) continue;
    const tables::Amount quantity = tables::QuantityIn(sample.cells[i]);
    if (IsNumber(quantity.numeral)) unit_ = quantity.currency;
  }
}

long double ValueColumn::NumberIn(const std::string& cell, NumberReader& numbers) const {
  if (IsBareNumeral(cell) && tables::MayStandTogether("", unit_)) return numbers.Read(cell);
  if (tables::IsGapAmongNumbers(cell)) return NAN;
  const std::optional<bool> truth = tables::ParseBoolean(cell);
  if (truth && content_ == tables::Content::kBooleans) return *truth ? 1 : 0;
  const tables::Amount amount = tables::QuantityIn(cell);
  if (!IsNumber(amount.numeral)) return numbers.Read(cell);
  const long double number = amount.currency == ":"
                                 ? tables::ParseNumber(amount.numeral).value_or(NAN)
                                 : numbers.Read(amount.numeral);
  if (amount.currency == unit_ || number == 0 ||
      (amount.currency.empty() && tables::MayStandTogether("", unit_))) {
    return number;
  }
  throw Failure("{} does not fit the first rows, which {}", Quoted(cell),
                unit_.empty()  ? "are bare numbers"
                : unit_ == ":" ? "are times"
                               : "are in " + Printable(unit_));
}

void ValueColumn::Store(const std::string& cell, v1::Record& record) {
  google::protobuf::Value& value = (*record.mutable_row()->mutable_fields())[name_];
  if (cell.empty() || (dates_ && tables::IsGapAmongNumbers(cell))) {
    value.set_null_value({});
  } else if (!dates_) {
    if (!IsUtf8(cell)) throw Failure("{} {}", Quoted(cell), kNotUtf8);
    value.set_string_value(cell);
  } else if (const std::optional<std::string> iso = dates_->Read(cell)) {
    value.set_string_value(*iso);
  } else {
    throw Failure("{} is not a date in the spelling of the first rows", Quoted(cell));
  }
}

}  // namespace lowdim::cli
