#include "client/cli/input/table_header.h"

#include <algorithm>
#include <optional>

#include "client/cli/failure.h"
#include "client/cli/input/numbers.h"
#include "client/cli/input/table_columns.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// Such as 0, 1, 2, which is how some programs name columns.
bool CountsUp(const TextRow& row, size_t at_least) {
  std::vector<std::string> numbers;
  for (const std::string& cell : row.cells) {
    if (KindOf(cell) == CellKind::kNumber) numbers.push_back(cell);
  }
  if (numbers.size() < at_least) return false;
  const size_t first = numbers[0] == "0" ? 0 : 1;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != std::to_string(first + i)) return false;
  }
  return true;
}

class StartFinder {
 public:
  StartFinder(std::span<const TextRow> rows, std::span<const ColumnKind> columns, char separator,
              const TableOptions& options)
      : rows_(rows),
        columns_(columns),
        width_(columns.size()),
        separator_(separator),
        options_(options) {}

  TableStart Find() const {
    const size_t data = FirstRow([&](const TextRow& row) { return IsMostlyData(row); });
    if (options_.has_header != false) {
      const size_t named = FirstRow([&](const TextRow& row) { return HasNamesAskedFor(row); });
      if (named <= data && named < rows_.size()) return WithHeader(named);
      for (size_t i = data; i-- > 0;) {
        if (IsFullHeader(rows_[i]) || IsShortHeader(rows_[i])) return WithHeader(i);
      }
    }
    const size_t first = FirstRow([&](const TextRow& row) { return !IsTitle(row); });
    if (first < rows_.size() && options_.has_header == true) return WithHeader(first);
    if (first < rows_.size() && !options_.has_header) CheckSurelyData(first);
    return {.titles = first};
  }

 private:
  template <typename Test>
  size_t FirstRow(const Test& test) const {
    return std::ranges::find_if(rows_, test) - rows_.begin();
  }

  size_t CountInNumericColumns(const TextRow& row, CellKind kind) const {
    size_t count = 0;
    for (size_t col = 0; col < std::min(width_, row.cells.size()); ++col) {
      if (IsNumeric(columns_[col]) && KindOf(row.cells[col]) == kind) ++count;
    }
    return count;
  }

  // A label or an ID may begin with '#' too.
  bool IsSurelyComment(const TextRow& row) const {
    return IsComment(row) && (columns_[0] != ColumnKind::kText || !HasWidth(row, width_));
  }

  bool IsMostlyData(const TextRow& row) const {
    const size_t numeric_columns = std::ranges::count_if(columns_, IsNumeric);
    return HasWidth(row, width_) && !IsSurelyComment(row) &&
           2 * CountInNumericColumns(row, CellKind::kNumber) > numeric_columns;
  }

  bool HasNamesAskedFor(const TextRow& row) const {
    const std::vector<std::string> names = NamesAskedFor(options_);
    return !names.empty() && FitsAsHeader(row) &&
           std::ranges::all_of(names, [&](const std::string& name) {
             return std::ranges::any_of(row.cells, [&](const std::string& cell) {
               return EqualsIgnoringCase(cell, name);
             });
           });
  }

  bool FitsAsHeader(const TextRow& row) const {
    return row.FilledSize() == width_ || row.FilledSize() + 1 == width_;
  }

  bool IsFullHeader(const TextRow& row) const {
    return row.FilledSize() == width_ && CountInNumericColumns(row, CellKind::kNumber) == 0 &&
           CountInNumericColumns(row, CellKind::kWord) > 0;
  }

  // A row of words that is one short may just as well be a title, so the first column must look
  // like labels.
  bool IsShortHeader(const TextRow& row) const {
    if (row.FilledSize() + 1 != width_ || CountNumbers(row) > 0 || IsComment(row)) return false;
    if (columns_[0] == ColumnKind::kText || options_.has_header == true) return true;
    if (columns_[0] != ColumnKind::kIntegers) return false;
    if (separator_ != ' ' && width_ > 3) return true;
    throw Failure(
        "line {} is ambiguous: it may be a title, or a header that leaves a first column of labels "
        "unnamed; pass --no-header or --header",
        row.line);
  }

  // A ragged or faulty row of data must be refused, and not skipped as a title.
  bool IsTitle(const TextRow& row) const {
    if (IsSurelyComment(row)) return true;
    if (row.FilledSize() == width_) return false;
    if (CountInNumericColumns(row, CellKind::kWord) > 0) {
      return 2 * CountNumbers(row) <= row.FilledSize();
    }
    return CountNumbers(row) == 0 && KindOf(row.cells[row.FilledSize() - 1]) == CellKind::kWord;
  }

  void CheckSurelyData(size_t index) const {
    const TextRow& row = rows_[index];
    if (!HasWidth(row, width_)) return;  // The reader refuses it as ragged.
    for (size_t col = 0; col < width_; ++col) {
      if (!IsNumeric(columns_[col]) || KindOf(row.cells[col]) != CellKind::kWord) continue;
      throw Failure(
          "line {}, column {}: {} is not a number, unlike the rest of its column; say whether the "
          "line is a header with --header or --no-header",
          row.line, col + 1, Quoted(row.cells[col]));
    }
    const bool has_fractions = std::ranges::count(columns_, ColumnKind::kFractions) > 1;
    if (CountsUp(row, has_fractions ? 3 : 5) && index + 1 < rows_.size()) {
      throw Failure(
          "line {} is ambiguous: its numbers count the columns, so it may be a header; pass "
          "--header or --no-header",
          row.line);
    }
  }

  TableStart WithHeader(size_t index) const {
    const TextRow& row = rows_[index];
    if (!FitsAsHeader(row)) {
      throw Failure("line {}: the header has {}, and the rows have {}", row.line,
                    Counted(row.FilledSize(), "name"), Counted(width_, "column"));
    }
    TableStart start{.titles = index, .header_line = row.line, .names = row.cells};
    // NumPy writes its header as a comment.
    if (start.names[0].starts_with("# ")) start.names[0].erase(0, 2);
    const bool last_is_unnamed =
        row.cells.size() >= width_ && columns_[0] == ColumnKind::kFractions;
    start.labels_first = row.FilledSize() < width_ && !last_is_unnamed;
    if (start.labels_first) start.names.insert(start.names.begin(), "");
    start.names.resize(width_);
    return start;
  }

  std::span<const TextRow> rows_;
  std::span<const ColumnKind> columns_;
  size_t width_;
  char separator_;
  const TableOptions& options_;
};

}  // namespace

TableStart FindStart(std::span<const TextRow> rows, std::span<const ColumnKind> columns,
                     char separator, const TableOptions& options) {
  return StartFinder(rows, columns, separator, options).Find();
}

}  // namespace lowdim::cli
