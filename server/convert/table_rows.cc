#include "server/convert/table_rows.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/features/names.h"
#include "core/features/records.h"
#include "core/features/table/row.h"
#include "proto/tables/cells.h"
#include "proto/tables/dates.h"

namespace lowdim::server {
namespace {

bool IsGap(const GivenCell& cell) {
  if (const auto word = cell.word()) return tables::IsGapAmongNumbers(*word);
  return cell.value == nullptr && std::isnan(cell.number);
}

Status Misfit(const GivenCell& cell, std::string_view problem) {
  if (cell.is_nested()) return InvalidArgument("has a list or an object, which is no feature");
  return InvalidArgument("has {}, {}", Quoted(cell.word().value_or(cell.Spelling())), problem);
}

// Only a client that sees the whole file can tell what 1,234 or 01/02/2024 means.
StatusOr<double> NumberOf(const GivenCell& cell) {
  if (IsGap(cell)) return NAN;
  const double number = PlainNumberIn(cell);
  if (std::isfinite(static_cast<float>(number))) return number;
  if (!std::isnan(number)) return Misfit(cell, "which is beyond the range of 32-bit floats");
  if (tables::IsNumber(tables::QuantityIn(cell.word().value_or("")).numeral))
    return Misfit(cell, "which has a decimal comma or grouped digits; send it as a number");
  return Misfit(cell, "which is not a number, unlike the rest of the column");
}

StatusOr<double> SecondsOf(const GivenCell& cell) {
  if (IsGap(cell)) return NAN;
  const std::string_view word = cell.word().value_or("");
  if (const std::optional<absl::Time> time = tables::ParseIsoTime(word))
    return absl::ToDoubleSeconds(*time - absl::UnixEpoch());
  return Misfit(cell, tables::IsLocalDate(word)
                          ? "which is not spelt as in ISO 8601; send dates such as 2024-01-31"
                          : "which is not a date, unlike the rest of the column");
}

// A number is one category whether it came as 7, "7.0" or "07".
StatusOr<std::string> WordOf(const GivenCell& cell, const Limits& limits) {
  constexpr size_t kLongestExactNumber = 15;
  if (cell.is_nested()) return Misfit(cell, "");
  const std::optional<std::string_view> word = cell.word();
  if (!word) return cell.Spelling();
  if (tables::IsGapAmongWords(*word)) return "";
  LOWDIM_RETURN_IF_ERROR(limits.metadata_bytes.Check(word->size(), "has a cell whose size"));
  const bool may_be_number = word->size() <= kLongestExactNumber &&
                             word->find_first_not_of("0123456789.-") == std::string_view::npos;
  const std::optional<double> number = may_be_number ? tables::ParseNumber(*word) : std::nullopt;
  return number ? GivenCell{*number}.Spelling() : std::string(*word);
}

// A counter's text is a number only if that loses nothing, as it would of 007.
Status AddMetadata(const std::string& name, const GivenCell& cell, bool is_counter,
                   Metadata& metadata) {
  if (const auto word = cell.word()) {
    int64_t whole = 0;
    if (is_counter && absl::SimpleAtoi(NameKey(*word), &whole) &&
        std::to_string(whole) == NameKey(*word)) {
      metadata[name] = whole;
    } else if (!tables::IsGapAmongWords(*word)) {
      metadata[name] = cell.value->string_value();
    }
  } else if (cell.is_nested()) {
    std::vector<std::string> words;
    for (const google::protobuf::Value& item : cell.value->list_value().values()) {
      if (item.has_string_value()) words.push_back(item.string_value());
    }
    if (cell.value->has_struct_value() ||
        std::cmp_less(words.size(), cell.value->list_value().values_size())) {
      return InvalidArgument("has an object or a list of other things than strings");
    }
    metadata[name] = std::move(words);
  } else if (cell.value != nullptr) {
    metadata[name] = cell.value->bool_value();
  } else if (std::isinf(cell.number)) {
    return Misfit(cell, "which is not finite");
  } else if (cell.number == std::floor(cell.number) && std::abs(cell.number) < 0x1p63) {
    const double remainder = std::abs(cell.remainder) <= 512 ? cell.remainder : 0;
    metadata[name] = static_cast<int64_t>(cell.number) + static_cast<int64_t>(remainder);
  } else if (!std::isnan(cell.number)) {
    metadata[name] = cell.number;
  }
  return OkStatus();
}

Status AboutColumn(const std::string& name, const Status& status) {
  if (status.ok()) return status;
  return InvalidArgument("column {} {}", Quoted(name), Message(status));
}

class RowReader {
 public:
  RowReader(const TableBatch& batch, const Columns& columns, InputKind kind, const Limits& limits)
      : batch_(batch),
        columns_(columns),
        features_(columns.Features()),
        kind_(kind),
        limits_(limits),
        cells_(columns.names.size()) {
    for (size_t col = 0; col < columns.names.size(); ++col)
      has_twins_ |= !place_of_.try_emplace(columns.names[col], col).second;
    for (const std::string& name : batch.packed_names()) packed_places_.push_back(PlaceOf(name));
  }

  bool has_twins() const { return has_twins_; }

  // `metadata` is null if it is not wanted.
  Status Read(size_t row, InputList& inputs, Metadata* metadata) {
    LOWDIM_RETURN_IF_ERROR(Gather(row, metadata));
    bytes_.clear();
    numbers_.clear();
    for (const size_t col : features_) {
      if (!cells_[col] && stranger_ != nullptr) {
        return InvalidArgument(
            "it lacks the column {}, and has {}, which the model does not know; a gap is null",
            Quoted(columns_.names[col]), Quoted(*stranger_));
      }
      LOWDIM_RETURN_IF_ERROR(
          AboutColumn(columns_.names[col], Append(cells_[col].value_or(GivenCell()), col)));
    }
    inputs.Add(kind_ == InputKind::kVector ? Input::OfDoubles(numbers_)
                                           : Input(std::string_view(bytes_)));
    return OkStatus();
  }

 private:
  static constexpr size_t kUnknown = SIZE_MAX;

  size_t PlaceOf(std::string_view name) const {
    const auto known = place_of_.find(name);
    return known == place_of_.end() ? kUnknown : known->second;
  }

  Status Gather(size_t row, Metadata* metadata) {
    for (const size_t col : features_) cells_[col].reset();
    stranger_ = nullptr;
    const auto take = [&](const std::string& name, size_t col, const GivenCell& cell) {
      if (col == kUnknown) stranger_ = &name;
      const ColumnType type = col == kUnknown ? ColumnType::kRemarks : columns_.TypeOf(col);
      if (!IsFeature(type)) {
        if (metadata == nullptr) return OkStatus();
        return AboutColumn(name, AddMetadata(name, cell, type == ColumnType::kCounter, *metadata));
      }
      if (cells_[col]) return InvalidArgument("column {} is in packed too", Quoted(name));
      cells_[col] = cell;
      return OkStatus();
    };
    for (size_t i = 0; i < packed_places_.size(); ++i) {
      LOWDIM_RETURN_IF_ERROR(
          take(batch_.packed_names()[i], packed_places_[i], batch_.PackedCell(row, i)));
    }
    return batch_.ForEachOtherCell(row, [&](const std::string& name, const GivenCell& cell) {
      return take(name, PlaceOf(name), cell);
    });
  }

  // As in a file, 15 beside 15% could be either, and dollars are not euros.
  Status CheckUnit(const GivenCell& cell, double number, size_t col) {
    const std::optional<std::string_view> word = cell.word();
    if (!word || !(std::abs(number) > 0)) return OkStatus();
    const std::string unit = tables::QuantityIn(*word).currency;
    std::string& known = unit_of_.try_emplace(col, unit).first->second;
    if (!tables::MayStandTogether(unit, known))
      return Misfit(cell, "which is in another unit than the rows above it");
    if (known.empty()) known = unit;
    return OkStatus();
  }

  Status Append(const GivenCell& cell, size_t col) {
    const ColumnType type = columns_.TypeOf(col);
    if (type == ColumnType::kCategories) {
      LOWDIM_ASSIGN_OR_RETURN(const std::string word, WordOf(cell, limits_));
      AppendWordCell(word, bytes_);
      return OkStatus();
    }
    LOWDIM_ASSIGN_OR_RETURN(const double number,
                            type == ColumnType::kDates ? SecondsOf(cell) : NumberOf(cell));
    if (type == ColumnType::kNumbers) LOWDIM_RETURN_IF_ERROR(CheckUnit(cell, number, col));
    kind_ == InputKind::kVector ? numbers_.push_back(number) : AppendNumberCell(number, bytes_);
    return OkStatus();
  }

  const TableBatch& batch_;
  const Columns& columns_;
  std::vector<size_t> features_;
  InputKind kind_;
  const Limits& limits_;
  absl::flat_hash_map<std::string_view, size_t> place_of_;
  bool has_twins_ = false;
  std::vector<size_t> packed_places_;
  absl::flat_hash_map<size_t, std::string> unit_of_;
  // These are of the current row.
  std::vector<std::optional<GivenCell>> cells_;
  const std::string* stranger_ = nullptr;  // This is the name of a cell that is in no column.
  std::string bytes_;
  std::vector<double> numbers_;
};

}  // namespace

double PlainNumberIn(const GivenCell& cell) {
  const std::optional<std::string_view> word = cell.word();
  if (!word) return cell.number;
  if (const std::optional<bool> truth = tables::ParseBoolean(*word)) return *truth ? 1 : 0;
  return tables::ParseNumber(tables::QuantityIn(*word).numeral).value_or(NAN);
}

StatusOr<TableRows> ReadTableRows(const TableBatch& batch, const Columns& columns, InputKind kind,
                                  const BatchRules& rules, const Limits& limits) {
  // Rows may leave out their gaps, so a small message can stand for many cells.
  LOWDIM_RETURN_IF_ERROR(limits.message_bytes.Check(batch.size() * columns.Features().size(),
                                                    "the number of cells, with their gaps,"));
  RowReader reader(batch, columns, kind, limits);
  if (reader.has_twins())
    return InvalidArgument("records[0] is a row, and two of this model's columns have one name");
  TableRows rows{InputList(kind), std::vector<Metadata>(rules.are_documents ? batch.size() : 0)};
  for (size_t row = 0; row < batch.size(); ++row) {
    const Status read =
        reader.Read(row, rows.inputs, rules.are_documents ? &rows.metadata[row] : nullptr);
    if (!read.ok())
      return AboutInput(read, InputKind::kTable, rules.first_row + row, batch.IdOf(row));
  }
  return rows;
}

}  // namespace lowdim::server
