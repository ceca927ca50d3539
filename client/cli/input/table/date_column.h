#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "proto/tables/dates.h"

namespace lowdim::cli {

using tables::DateOrder;

// Reads a column of dates, which has one order of day, month and year throughout.
class DateColumn {
 public:
  // Throws if the day cannot be told from the month, and no order is given.
  DateColumn(const std::string& name, std::span<const std::string_view> first_cells,
             std::optional<DateOrder> order);

  // Returns the date as ISO 8601 spells it, or nothing if the cell is none.
  std::optional<std::string> Read(std::string_view cell);

 private:
  tables::DateReader reader_;
};

// Throws if a year of two digits could be in either century. `iso` is how the cell was read.
void CheckCentury(std::string_view cell, std::string_view iso);

}  // namespace lowdim::cli
