#include "client/cli/input/arrow/arrow_cells.h"

#include <absl/time/time.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/float16.h>

#include <cmath>

namespace lowdim::cli {
namespace {

bool IsList(arrow::Type::type id) {
  return id == arrow::Type::LIST || id == arrow::Type::LARGE_LIST ||
         id == arrow::Type::FIXED_SIZE_LIST;
}

absl::Duration Ticks(int64_t count, arrow::TimeUnit::type unit) {
  return count * absl::Nanoseconds(static_cast<int64_t>(std::pow(1000, 3 - int{unit})));
}

// A moment in a time zone is stored in UTC, and one in none counts as UTC.
std::string IsoOf(absl::Duration since_1970) {
  const bool is_midnight = since_1970 % absl::Hours(24) == absl::ZeroDuration();
  return absl::FormatTime(is_midnight ? "%E4Y-%m-%d" : "%E4Y-%m-%dT%H:%M:%E*S",
                          absl::UnixEpoch() + since_1970, absl::UTCTimeZone());
}

template <typename Array>
const Array& As(const arrow::Array& array) {
  return static_cast<const Array&>(array);
}

template <typename Array>
absl::Duration TicksOf(const arrow::Array& array, int64_t row) {
  return Ticks(As<Array>(array).Value(row),
               static_cast<const Array::TypeClass&>(*array.type()).unit());
}

std::string SecondsIn(absl::Duration duration) {
  return fmt::format("{}", absl::ToDoubleSeconds(duration));
}

}  // namespace

ColumnForm FormOf(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION)
    return IsList(type.storage_id())
               ? FormOf(*static_cast<const arrow::ExtensionType&>(type).storage_type())
               : ColumnForm::kTexts;
  if (arrow::is_numeric(type.id()) && type.id() != arrow::Type::HALF_FLOAT)
    return ColumnForm::kNumbers;
  if (!IsList(type.id())) return ColumnForm::kTexts;
  return arrow::is_numeric(type.field(0)->type()->id()) ? ColumnForm::kVectors : ColumnForm::kTags;
}

std::string TextOf(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return "";
  switch (array.type_id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return As<arrow::BinaryArray>(array).GetString(row);
    case arrow::Type::LARGE_STRING:
    case arrow::Type::LARGE_BINARY:
      return As<arrow::LargeBinaryArray>(array).GetString(row);
    case arrow::Type::STRING_VIEW:
    case arrow::Type::BINARY_VIEW:
      return As<arrow::BinaryViewArray>(array).GetString(row);
    case arrow::Type::DICTIONARY:
      return TextOf(*As<arrow::DictionaryArray>(array).dictionary(),
                    As<arrow::DictionaryArray>(array).GetValueIndex(row));
    case arrow::Type::EXTENSION:
      if (array.type()->storage_id() != arrow::Type::FIXED_SIZE_BINARY)
        return TextOf(*As<arrow::ExtensionArray>(array).storage(), row);
      return CheckArrow(As<arrow::ExtensionArray>(array).storage()->GetScalar(row))->ToString();
    case arrow::Type::BOOL:
      return As<arrow::BooleanArray>(array).Value(row) ? "true" : "false";
    case arrow::Type::HALF_FLOAT:
      return fmt::format(
          "{}",
          arrow::util::Float16::FromBits(As<arrow::HalfFloatArray>(array).Value(row)).ToDouble());
    case arrow::Type::DATE32:
      return IsoOf(absl::Hours(24) * As<arrow::Date32Array>(array).Value(row));
    case arrow::Type::DATE64:
      return IsoOf(absl::Milliseconds(As<arrow::Date64Array>(array).Value(row)));
    case arrow::Type::TIMESTAMP:
      return IsoOf(TicksOf<arrow::TimestampArray>(array, row));
    case arrow::Type::DURATION:
      return SecondsIn(TicksOf<arrow::DurationArray>(array, row));
    case arrow::Type::TIME32:
      return SecondsIn(TicksOf<arrow::Time32Array>(array, row));
    case arrow::Type::TIME64:
      return SecondsIn(TicksOf<arrow::Time64Array>(array, row));
    default:
      break;
  }
  if (arrow::is_decimal(array.type_id())) return CheckArrow(array.GetScalar(row))->ToString();
  if (!arrow::is_numeric(array.type_id())) {
    throw Failure("its type, {}, cannot be read; leave it out with --ignore-columns",
                  Printable(array.type()->name()));
  }
  std::string text;
  WithNumbers(array, [&](const auto& numbers) {
    if (!std::isnan(numbers.Value(row))) text = fmt::format("{}", numbers.Value(row));
  });
  return text;
}

std::shared_ptr<arrow::Array> ItemsOf(const arrow::Array& array, int64_t row) {
  if (array.type_id() == arrow::Type::EXTENSION)
    return ItemsOf(*As<arrow::ExtensionArray>(array).storage(), row);
  if (array.type_id() == arrow::Type::LIST) return As<arrow::ListArray>(array).value_slice(row);
  if (array.type_id() == arrow::Type::LARGE_LIST)
    return As<arrow::LargeListArray>(array).value_slice(row);
  return As<arrow::FixedSizeListArray>(array).value_slice(row);
}

}  // namespace lowdim::cli
