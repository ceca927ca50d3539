// The separator and the columns of a table, judged from its first lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/row_splitter.h"

namespace lowdim::cli {

std::vector<Line> ReadHead(ByteStream& stream);

// The one that turns the greatest share of the cells into numbers.
char FindSeparator(std::span<const Line> head);

std::vector<TextRow> SplitLines(std::span<const Line> head, char separator, bool plainly = false);

enum class ColumnKind : uint8_t { kIntegers, kFractions, kText, kBlank };

inline bool IsNumeric(ColumnKind kind) {
  return kind == ColumnKind::kIntegers || kind == ColumnKind::kFractions;
}

// What most rows hold in each column. Empty if no row has a number.
std::vector<ColumnKind> FindColumns(std::span<const TextRow> rows);

// Whether a row has a cell for each of `width` columns, and nothing beyond them.
inline bool HasWidth(const TextRow& row, size_t width) {
  return row.cells.size() >= width && row.FilledSize() <= width;
}

size_t CountNumbers(const TextRow& row);

}  // namespace lowdim::cli
