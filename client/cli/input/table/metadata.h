// Turns the text that users write into typed metadata values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/cli/input/table/date_column.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/input/table/table_columns.h"
#include "lowdim/v1/records.pb.h"

namespace lowdim::cli {

// Parses a word of a filter as an integer, a decimal, an amount, true or false, or else a string. A
// code such as 007 stays a string, as does an integer too long for 64 bits.
v1::Value TypedValue(const std::string& word);

// Adds the entries of a JSON object to the record's metadata.
void ReadMetadataJson(const std::string& text, v1::Record& record);

// Reads a table's column of metadata. The column has one type, inferred from its first cells, so
// that a filter treats all of its rows alike.
class MetadataColumn {
 public:
  // `numbers` knows the table's decimal mark, if any cell shows it. Throws if the cells are dates
  // whose day cannot be told from their month, and no order is given.
  MetadataColumn(std::string name, const ColumnSample& sample, NumberReader numbers,
                 std::optional<DateOrder> date_order);

  // Only a string keeps the spaces around it. Throws a Failure that names the cell and the cause,
  // but not the place.
  void Store(const std::string& padded_cell, v1::Record& record);

  // Returns the name and the type, such as `"year" as numbers`.
  std::string Describe() const;

 private:
  enum class Type : uint8_t { kStrings, kNumbers, kBooleans, kDates, kJson, kLists };

  // These return false if the cells are not of that type.
  bool LearnNumbers(std::span<const std::string_view> cells);
  bool LearnDates(std::span<const std::string_view> cells, std::optional<DateOrder> order);
  // Returns nothing if the cell is not of the column's type.
  std::optional<v1::Value> ValueIn(const std::string& cell);
  v1::Value NumberIn(const std::string& cell);
  bool IsInOwnCurrency(const tables::Amount& amount) const {
    return amount.currency.empty() || amount.currency == currency_;
  }

  std::string name_;
  NumberReader numbers_;
  std::string currency_;
  std::optional<DateColumn> dates_;
  Type type_ = Type::kStrings;
};

}  // namespace lowdim::cli
