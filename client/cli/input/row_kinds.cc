#include "client/cli/input/row_kinds.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "client/cli/input/numbers.h"

namespace lowdim::cli {
namespace {

size_t CountInNumericColumns(const TextRow& row, std::span<const ColumnKind> columns,
                             CellKind kind) {
  size_t count = 0;
  for (size_t col = 0; col < std::min(columns.size(), row.cells.size()); ++col) {
    if (IsNumeric(columns[col]) && KindOf(row.cells[col]) == kind) ++count;
  }
  return count;
}

}  // namespace

bool IsComment(const TextRow& row, std::span<const ColumnKind> columns) {
  const std::string& first = row.cells[0];
  if (!first.starts_with('#') || KindOf(first) == CellKind::kMissing) return false;
  if (row.FilledSize() != columns.size() || CountNumbers(row) == 0) return true;
  return columns[0] != ColumnKind::kText && (first == "#" || first.starts_with("# "));
}

bool IsMostlyData(const TextRow& row, std::span<const ColumnKind> columns) {
  const size_t numeric_columns = std::ranges::count_if(columns, IsNumeric);
  return HasWidth(row, columns.size()) && !IsComment(row, columns) &&
         2 * CountInNumericColumns(row, columns, CellKind::kNumber) > numeric_columns;
}

bool IsRowOfNames(const TextRow& row, std::span<const ColumnKind> columns) {
  return row.FilledSize() == columns.size() &&
         CountInNumericColumns(row, columns, CellKind::kNumber) == 0 &&
         CountInNumericColumns(row, columns, CellKind::kWord) > 0;
}

bool IsTitle(const TextRow& row, std::span<const ColumnKind> columns) {
  if (IsComment(row, columns)) return true;
  if (row.FilledSize() == columns.size()) return false;
  if (CountInNumericColumns(row, columns, CellKind::kWord) == 0) {
    return CountNumbers(row) == 0 && KindOf(row.cells[row.FilledSize() - 1]) == CellKind::kWord;
  }
  const bool begins_with_number = KindOf(row.cells[0]) == CellKind::kNumber;
  return 2 * CountNumbers(row) + (begins_with_number ? 1 : 0) <= row.FilledSize();
}

bool BeginsWithNumericNames(std::span<const TextRow> rows, std::span<const ColumnKind> columns) {
  std::vector<int64_t> rising;
  size_t above_fractions = 0;
  for (size_t col = 0; col < columns.size(); ++col) {
    if (!IsNumeric(columns[col])) continue;
    int64_t value = 0;
    if (!absl::SimpleAtoi(rows[0].cells[col], &value)) break;
    if (!rising.empty() && value <= rising.back()) break;
    rising.push_back(value);
    if (columns[col] == ColumnKind::kFractions) ++above_fractions;
  }
  // One column may break the pattern, as a column of labels would.
  if (rising.size() < 3 || std::ssize(rising) + 1 < std::ranges::count_if(columns, IsNumeric))
    return false;
  const bool counts =
      (rising[0] == 0 || rising[0] == 1) && rising.back() == rising[0] + std::ssize(rising) - 1;
  if (counts && rising.size() >= 5) return rows.size() > 1;
  return above_fractions >= 3 && (rising[0] == 0 || rows.size() > 5);
}

bool AreNumbered(std::span<const TextRow> rows) {
  if (rows.size() < 3) return false;
  const size_t first = rows[0].cells[0] == "0" ? 0 : 1;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].cells[0] != std::to_string(first + i)) return false;
  }
  return true;
}

}  // namespace lowdim::cli
