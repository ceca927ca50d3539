#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "proto/tables/cells.h"

namespace lowdim::cli {

using tables::CellKind;
using tables::IsNumber;
using tables::KindOf;

// Reads the numbers of one table, which has one decimal mark throughout.
class NumberReader {
 public:
  // `mark` is '.' or ',' if the user has said which. In a file with typed numbers it is the point
  // otherwise, and a text such as 1,234 is then refused.
  NumberReader(std::optional<char> mark, char separator, bool has_typed_numbers = false);

  // Settles the mark from these cells if they show it. Those that leave it open are judged as they
  // are read.
  void Learn(std::span<const std::string_view> cells);

  // These throw a Failure that names the cell and the cause, but not the place. Read keeps 64-bit
  // integers exact and refuses what overflows a float, while ReadDouble may return infinity.
  long double Read(std::string_view cell);
  double ReadDouble(std::string_view cell);

  bool has_decimal_commas() const { return mark_ == ','; }

 private:
  void AssumeMarkOf(std::string_view cell);

  std::optional<char> mark_;
  bool mark_is_certain_;  // Only then may the other mark group thousands.
  char separator_;
};

}  // namespace lowdim::cli
