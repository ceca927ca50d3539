// The layout of a table of texts, judged from its first lines. There may be no number in it, so the
// header and the widths of the rows must tell.
#pragma once

#include <span>

#include "client/cli/input/table_header.h"

namespace lowdim::cli {

struct TextTableLayout {
  char separator = '\t';
  size_t width = 0;
  TableStart start = {};
  size_t first_data_line = 0;
};

// Throws if a row could be a title, a header or data, and the options do not say which.
TextTableLayout FindTextTableLayout(std::span<const Line> head, const TableOptions& options);

}  // namespace lowdim::cli
