#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/input/table/date_column.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/input/table/table_columns.h"
#include "lowdim/v1/records.pb.h"
#include "proto/tables/columns.h"

namespace lowdim::cli {

// Reads a column that is part of the input. Spellings that need the whole file to be understood,
// such as 1.234,5 and 01/02/2024, are settled here, and the rest is left to the server.
class ValueColumn {
 public:
  ValueColumn(size_t col, std::string name, tables::Content content, const ColumnSample& sample,
              std::optional<DateOrder> date_order);

  size_t col() const { return col_; }
  const std::string& name() const { return name_; }
  bool holds_numbers() const {
    return content_ == tables::Content::kNumbers || content_ == tables::Content::kBooleans;
  }

  // These throw a Failure that names the cell and the cause, but not the place. A gap is NaN.
  long double NumberIn(const std::string& cell, NumberReader& numbers) const;
  void Store(const std::string& cell, v1::Record& record);

 private:
  size_t col_;
  std::string name_;
  tables::Content content_;
  std::string unit_;  // This is the unit of the first cell that has one.
  std::optional<DateColumn> dates_;
};

}  // namespace lowdim::cli
