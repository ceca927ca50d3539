#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lowdim::cli {

// What the user says about a table. Whatever is unset is worked out from the file.
struct TableOptions {
  // A column is its name in the header, "first", "last", or its number from 1.
  std::string label_column;
  std::string id_column;
  std::string text_column;
  std::vector<std::string> ignored_columns;
  std::optional<bool> has_header = std::nullopt;
  std::optional<char> separator = std::nullopt;
  std::optional<char> decimal_mark = std::nullopt;

  friend bool operator==(const TableOptions&, const TableOptions&) = default;
};

}  // namespace lowdim::cli
