// Infers the separator, the columns and the header of a table from its first lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/cli/input/input_options.h"
#include "client/cli/input/table/table_rows.h"

namespace lowdim::cli {

// Says what most rows hold in a column.
enum class ColumnKind : uint8_t { kIntegers, kFractions, kText, kBlank };

inline bool IsNumeric(ColumnKind kind) {
  return kind == ColumnKind::kIntegers || kind == ColumnKind::kFractions;
}

struct TableLayout {
  char separator = '\t';
  std::vector<ColumnKind> columns = {};
  std::vector<std::string> names = {};  // A header gives each column a name, which may be empty.
  size_t titles = 0;                    // This many rows above the header or the data are skipped.
  size_t header_line = 0;               // It is 0 if there is no header.
  size_t first_data_line = 0;
  size_t sample_rows = 0;     // This many rows of data decide the decimal mark and metadata types.
  bool labels_first = false;  // The header is one name short because labels come first.
  bool has_typed_numbers = false;  // The format has numbers of its own, as a sheet has.
  bool has_row_names = false;      // The file has IDs outside these columns.
};

// Reads enough lines from the start of a table to infer its layout.
std::vector<Line> ReadHead(LineSource& stream);

// The layout has no columns if the lines hold neither numbers nor columns of words. Throws if a
// row could be a title, a header or data, and the options do not say which.
TableLayout FindTableLayout(std::span<const Line> head, const TableOptions& options);

// This step of FindTableLayout sets the titles, the header's line and the names, in a layout that
// already has its separator and columns.
void FindHeaderAboveNumbers(std::span<const TableRow> rows, const TableOptions& options,
                            TableLayout& layout);

bool HasModelsNames(const TableRow& row, const TableOptions& options);

// Returns whether most of a row's cells come again in their columns, as names do not.
bool RecursBelow(std::span<const TableRow> rows, size_t index);

// A comment begins with '#', but a spreadsheet's error value or a label such as #f00 is not one.
bool IsComment(const TableRow& row, std::span<const ColumnKind> columns);

}  // namespace lowdim::cli
