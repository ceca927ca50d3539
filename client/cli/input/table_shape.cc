#include "client/cli/input/table_shape.h"

#include <algorithm>
#include <map>

#include "client/cli/input/numbers.h"

namespace lowdim::cli {
namespace {

bool IsNumber(const std::string& cell) { return KindOf(cell) == CellKind::kNumber; }

double ShareOfNumbers(std::span<const TextRow> rows, char separator) {
  size_t numbers = 0;
  size_t cells = 0;
  for (const TextRow& row : rows) {
    cells += row.cells.size() - std::ranges::count(row.cells, "");
    if (row.cells.size() < 2) continue;
    // "1 234" may be one number or two. It must not make spaces lose where they separate.
    numbers += std::ranges::count_if(row.cells, [&](const std::string& cell) {
      return IsNumber(cell) && (separator != ',' || cell.find(' ') == std::string::npos);
    });
  }
  return cells == 0 ? 0 : static_cast<double>(numbers) / static_cast<double>(cells);
}

// Text with numbers in it, cut at its spaces, can yield more numbers than the true separator does.
// That separator then stands inside words, in most rows.
bool WordsHoldSeparators(std::span<const TextRow> rows) {
  const auto holds_one = [](const std::string& cell) {
    return cell.find_first_of(",;|") != std::string::npos && !IsNumber(cell);
  };
  const auto with_numbers = std::ranges::count_if(rows, CountNumbers);
  return 2 * std::ranges::count_if(rows,
                                   [&](const TextRow& row) {
                                     return CountNumbers(row) > 0 &&
                                            std::ranges::any_of(row.cells, holds_one);
                                   }) >
         with_numbers;
}

// Among rows with a number. Of two as common, the one that got there first.
size_t CommonestWidth(std::span<const TextRow> rows) {
  std::map<size_t, size_t> counts;
  size_t width = 0;
  for (const TextRow& row : rows) {
    if (CountNumbers(row) == 0) continue;
    const size_t count = ++counts[row.cells.size()];
    if (count > counts[width]) width = row.cells.size();
  }
  return width;
}

ColumnKind KindOfColumn(std::span<const TextRow* const> rows, size_t col) {
  size_t numbers = 0;
  size_t words = 0;
  bool fractions = false;
  for (const TextRow* row : rows) {
    const std::string& cell = row->cells[col];
    const CellKind kind = KindOf(cell);
    if (kind == CellKind::kWord) ++words;
    if (kind != CellKind::kNumber) continue;
    ++numbers;
    fractions = fractions || cell.find_first_of(".,eE") != std::string::npos;
  }
  if (words > numbers) return ColumnKind::kText;
  return fractions ? ColumnKind::kFractions : ColumnKind::kIntegers;
}

}  // namespace

std::vector<Line> ReadHead(ByteStream& stream) {
  constexpr size_t kEnoughLines = 1000;
  constexpr size_t kFewestLines = 30;  // However long they are.
  constexpr size_t kEnoughBytes = 256 << 10;
  std::vector<Line> head;
  size_t filled = 0;
  size_t bytes = 0;
  Line line;
  while (filled < kEnoughLines && (filled < kFewestLines || bytes < kEnoughBytes) &&
         stream.ReadLine(line)) {
    if (line.text.find_first_not_of(" \t,;") != std::string::npos) ++filled;
    bytes += line.text.size();
    head.push_back(line);
  }
  return head;
}

size_t CountNumbers(const TextRow& row) { return std::ranges::count_if(row.cells, IsNumber); }

std::vector<TextRow> SplitLines(std::span<const Line> head, char separator, bool plainly) {
  RowSplitter splitter(separator);
  std::vector<TextRow> rows;
  for (const Line& line : head) {
    if (plainly) {
      if (const TextRow row = SplitPlainly(line, separator); row.FilledSize() > 0)
        rows.push_back(row);
    } else if (const TextRow* row = splitter.Split(line)) {
      rows.push_back(*row);
    }
  }
  return rows;
}

char FindSeparator(std::span<const Line> head) {
  char best = '\t';
  double best_share = 0;
  // On a tie the earlier wins: "1,5;2" is more likely cut at the semicolon than at the comma.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const std::vector<TextRow> rows = SplitLines(head, separator);
    if (separator == ' ' && best_share > 0 && WordsHoldSeparators(rows)) continue;
    const double share = ShareOfNumbers(rows, separator);
    if (share > best_share) {
      best = separator;
      best_share = share;
    }
  }
  return best;
}

std::vector<ColumnKind> FindColumns(std::span<const TextRow> rows) {
  const size_t width = CommonestWidth(rows);
  std::vector<const TextRow*> full;
  std::vector<const TextRow*> with_numbers;
  for (const TextRow& row : rows) {
    if (!HasWidth(row, width)) continue;
    // A title that a spreadsheet padded with separators says nothing about the columns.
    if (row.FilledSize() > 1 || CountNumbers(row) > 0) full.push_back(&row);
    if (CountNumbers(row) > 0) with_numbers.push_back(&row);
  }
  std::vector<ColumnKind> columns(width);
  for (size_t col = 0; col < width; ++col) {
    const bool blank =
        std::ranges::all_of(full, [&](const TextRow* row) { return row->cells[col].empty(); });
    columns[col] = blank ? ColumnKind::kBlank : KindOfColumn(with_numbers, col);
  }
  while (!columns.empty() && columns.back() == ColumnKind::kBlank) columns.pop_back();
  return columns;
}

}  // namespace lowdim::cli
