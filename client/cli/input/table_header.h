// Where a table's titles and header end, and its data begins.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "client/cli/input/table_options.h"
#include "client/cli/input/table_shape.h"

namespace lowdim::cli {

struct TableStart {
  size_t titles = 0;               // Rows above the header or the data, which are skipped.
  size_t header_line = 0;          // 0 if there is no header.
  std::vector<std::string> names;  // One for each column, or none.
  // The header is one name short, and the first column is not just row numbers.
  bool labels_first = false;

  // For a message: the name in brackets after a space, or nothing.
  std::string NameOf(size_t col) const;
  size_t rows_before_data() const { return titles + (header_line == 0 ? 0 : 1); }
};

// Throws if a row could be either a header or data, and the options do not say which.
TableStart FindStart(std::span<const TextRow> rows, std::span<const ColumnKind> columns,
                     char separator, const TableOptions& options);

}  // namespace lowdim::cli
