// Tells the titles, the header and the comments of a table of numbers from its data.
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/input/table/table_columns.h"
#include "client/cli/input/table/table_layout.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

size_t CountInNumericColumns(const TableRow& row, std::span<const ColumnKind> columns,
                             CellKind kind) {
  size_t count = 0;
  for (size_t col = 0; col < std::min(columns.size(), row.cells.size()); ++col) {
    if (IsNumeric(columns[col]) && KindOf(row.cells[col]) == kind) ++count;
  }
  return count;
}

bool IsMostlyData(const TableRow& row, std::span<const ColumnKind> columns) {
  const size_t numeric_columns = std::ranges::count_if(columns, IsNumeric);
  return row.HasWidth(columns.size()) && !IsComment(row, columns) &&
         2 * CountInNumericColumns(row, columns, CellKind::kNumber) > numeric_columns;
}

bool IsRowOfNames(const TableRow& row, std::span<const ColumnKind> columns) {
  return row.FilledSize() == columns.size() &&
         CountInNumericColumns(row, columns, CellKind::kNumber) == 0 &&
         CountInNumericColumns(row, columns, CellKind::kWord) > 0;
}

// A title is safe to skip above the table. A ragged or faulty row of data must not pass for one.
bool IsTitle(const TableRow& row, std::span<const ColumnKind> columns) {
  if (IsComment(row, columns)) return true;
  if (row.FilledSize() == columns.size()) return false;
  if (CountInNumericColumns(row, columns, CellKind::kWord) == 0) {
    return CountNumbers(row) == 0 && KindOf(row.cells[row.FilledSize() - 1]) == CellKind::kWord;
  }
  return 2 * CountNumbers(row) + (IsNumber(row.cells[0]) ? 1 : 0) <= row.FilledSize();
}

// Returns whether the first row holds numbers that look like names of columns: 0, 1, 2, 3, 4, or
// rising integers such as years above fractions.
bool BeginsWithNumericNames(std::span<const TableRow> rows, std::span<const ColumnKind> columns) {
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

// Returns whether the first cells number the rows, from 0 or from 1.
bool AreNumbered(std::span<const TableRow> rows) {
  if (rows.size() < 3) return false;
  const size_t first = rows[0].cells[0] == "0" ? 0 : 1;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].cells[0] != std::to_string(first + i)) return false;
  }
  return true;
}

class HeaderFinder {
 public:
  HeaderFinder(std::span<const TableRow> rows, const TableOptions& options, TableLayout& layout)
      : rows_(rows),
        columns_(layout.columns),
        width_(columns_.size()),
        separator_(layout.separator),
        options_(options),
        layout_(layout) {}

  void Find() {
    const std::optional<size_t> header = options_.has_header == false ? std::nullopt : FindHeader();
    if (header) return SetHeader(*header);
    const auto is_title = [&](const TableRow& row) {
      return IsTitle(row, columns_) &&
             (IsComment(row, columns_) || !RecursBelow(rows_, &row - rows_.data()));
    };
    const size_t first = std::ranges::find_if_not(rows_, is_title) - rows_.begin();
    layout_.titles = first;
    if (first == rows_.size() || options_.has_header == false) return;
    if (first > 0) CheckSurelyTitle(rows_[first - 1]);
    if (options_.has_header == true) return SetHeader(first);
    CheckSurelyData(first);
  }

 private:
  // The signs of a header are tried from the surest to the least sure.
  std::optional<size_t> FindHeader() const {
    size_t data = 0;
    while (data < rows_.size() && !IsMostlyData(rows_[data], columns_)) ++data;
    for (size_t i = 0; i <= data && i < rows_.size(); ++i) {
      if (HasKnownNames(Uncommented(rows_[i])) || HeadsAnIndex(i)) return i;
    }
    // A row of data with gaps may look like a short header, or have a word where others have
    // numbers.
    const auto names_all = [&](size_t i) {
      return IsRowOfNames(rows_[i], columns_) && !RecursBelow(rows_, i);
    };
    bool has_full_header = false;
    for (size_t i = 0; i < data && separator_ != ' ' && !has_full_header; ++i)
      has_full_header = !IsComment(rows_[i], columns_) && names_all(i);
    for (size_t i = data; i-- > 0;) {
      if (IsComment(rows_[i], columns_)) continue;
      if (!names_all(i) && (has_full_header || RecursBelow(rows_, i) || !IsShortHeader(i)))
        continue;
      // Of two such rows the upper names the columns, and the reader refuses the lower. Among
      // spaces, though, any title may have as many words as there are columns.
      while (i > 0 && separator_ != ' ' && rows_[i - 1].line + 1 == rows_[i].line &&
             !IsComment(rows_[i - 1], columns_) && names_all(i - 1)) {
        --i;
      }
      return i;
    }
    if (data > 0 && IsRowOfNames(Uncommented(rows_[data - 1]), columns_)) return data - 1;
    return std::nullopt;
  }

  // NumPy writes its header as a comment.
  TableRow Uncommented(TableRow row) const {
    if (!IsComment(row, columns_)) return row;
    if (row.cells[0] != "#") {
      row.cells[0].erase(0, row.cells[0].find_first_not_of("# "));
    } else if (separator_ == ' ' && row.cells.size() > 1) {
      row.cells.erase(row.cells.begin());
    }
    return row;
  }

  bool HasKnownNames(const TableRow& row) const {
    const std::vector<std::string> asked = NamesAskedFor(options_);
    const auto is_here = [&](const std::string& name) { return HasCell(row, name); };
    if (!asked.empty()) return FitsAsHeader(row) && std::ranges::all_of(asked, is_here);
    return row.FilledSize() == width_ &&
           (is_here("id") || is_here("label") || HasModelsNames(row, options_));
  }

  // pandas leaves the name of its row numbers empty.
  bool HeadsAnIndex(size_t index) const {
    const TableRow& row = rows_[index];
    if (row.FilledSize() != width_ || !row.cells[0].empty()) return false;
    return AreNumbered(rows_.subspan(index + 1)) ||
           (StandsAboveRowNames(index) && CountNumbers(row) == 0 && !RecursBelow(rows_, index));
  }

  // Row names that were shuffled or thinned are still all there, all different and no fractions.
  bool StandsAboveRowNames(size_t index) const {
    std::set<std::string_view> names = {""};
    for (const TableRow& row : rows_.subspan(index + 1)) {
      if (!names.insert(row.cells[0]).second) return false;
    }
    return rows_[index].cells[0].empty() && names.size() > 3 &&
           (columns_[0] == ColumnKind::kIntegers || columns_[0] == ColumnKind::kText);
  }

  bool FitsAsHeader(const TableRow& row) const {
    return row.FilledSize() == width_ || row.FilledSize() + 1 == width_;
  }

  // A row of words that is one short may just as well be a title, so the first column must look
  // like labels.
  bool IsShortHeader(size_t index) const {
    const TableRow& row = rows_[index];
    if (row.FilledSize() + 1 != width_ || CountNumbers(row) > 0 || !IsTitle(row, columns_))
      return false;
    if (columns_[0] == ColumnKind::kText || options_.has_header == true) return true;
    const bool is_padded = row.cells.size() >= width_;
    if (width_ > 2 && is_padded && LastIsUnnamed(row)) return true;
    if (columns_[0] != ColumnKind::kIntegers) return false;
    if (width_ > 2 && !is_padded && AreNumbered(rows_.subspan(index + 1))) return true;
    if (width_ > 3 && !is_padded && separator_ != ' ') return true;
    throw Failure(
        "line {} is ambiguous: it is one name short; pass --header if the first column holds "
        "labels, or --no-header to skip the line",
        row.line);
  }

  // A spreadsheet pads a short header at its end, so an empty last name alone does not tell.
  bool LastIsUnnamed(const TableRow& row) const {
    if (row.cells.size() < width_) return false;
    if (EqualsIgnoringCase(row.cells[0], "id") || EqualsIgnoringCase(row.cells[0], "label"))
      return true;
    return columns_[0] == ColumnKind::kFractions ||
           (IsNumeric(columns_[0]) && columns_.back() == ColumnKind::kText);
  }

  // Single words, about as many as the columns, are more likely a header that does not fit. Half
  // as many means that decimal commas were cut as separators.
  void CheckSurelyTitle(const TableRow& row) const {
    const size_t size = row.FilledSize();
    if (separator_ == ' ' || IsComment(row, columns_) || size < 2 || 2 * size < width_) return;
    const auto is_phrase = [](const std::string& cell) {
      return cell.find(' ') != std::string::npos;
    };
    if (CountNumbers(row) > 0 || std::ranges::any_of(row.cells, is_phrase)) return;
    throw Failure(
        "line {}: the header has {}, and the rows have {}; if it is a title, pass --no-header",
        row.line, Counted(size, "name"), Counted(width_, "column"));
  }

  void CheckSurelyData(size_t index) const {
    const TableRow& row = rows_[index];
    if (!row.HasWidth(width_)) return;  // The reader refuses it as ragged.
    for (size_t col = 0; col < width_; ++col) {
      if (!IsNumeric(columns_[col]) || KindOf(row.cells[col]) != CellKind::kWord) continue;
      throw Failure(
          "line {}, column {}: {} is not a number, unlike the rest of its column; say whether the "
          "line is a header with --header or --no-header",
          row.line, col + 1, Quoted(row.cells[col]));
    }
    if (StandsAboveRowNames(index) && !RecursBelow(rows_, index) && row.FilledSize() == width_) {
      throw Failure(
          "line {} is ambiguous: it may be a header above row names, or a row with a gap; pass "
          "--header or --no-header",
          row.line);
    }
    if (BeginsWithNumericNames(rows_.subspan(index), columns_)) {
      throw Failure(
          "line {} is ambiguous: its numbers look like the names of columns; pass --header or "
          "--no-header",
          row.line);
    }
  }

  void SetHeader(size_t index) {
    const TableRow row = Uncommented(rows_[index]);
    if (!FitsAsHeader(row)) {
      throw Failure("line {}: the header has {}, and the rows have {}", row.line,
                    Counted(row.FilledSize(), "name"), Counted(width_, "column"));
    }
    layout_.titles = index;
    layout_.header_line = row.line;
    layout_.names = row.cells;
    if (row.FilledSize() < width_ && !LastIsUnnamed(row)) {
      layout_.names.insert(layout_.names.begin(), "");
      layout_.labels_first = !AreNumbered(rows_.subspan(index + 1));  // R writes row numbers so.
    }
    layout_.names.resize(width_);
  }

  std::span<const TableRow> rows_;
  std::span<const ColumnKind> columns_;
  size_t width_;
  char separator_;
  const TableOptions& options_;
  TableLayout& layout_;
};

}  // namespace

bool HasModelsNames(const TableRow& row, const TableOptions& options) {
  const std::set<std::string_view> cells(row.cells.begin(), row.cells.end());
  return !options.model_columns.empty() &&
         std::ranges::all_of(options.model_columns,
                             [&](const std::string& name) { return cells.contains(name); });
}

bool RecursBelow(std::span<const TableRow> rows, size_t index) {
  const std::vector<std::string>& cells = rows[index].cells;
  size_t filled = 0;
  size_t recurring = 0;
  for (size_t col = 0; col < cells.size(); ++col) {
    if (cells[col].empty()) continue;
    ++filled;
    // A header that is repeated whole is still one.
    recurring += std::ranges::any_of(rows.subspan(index + 1), [&](const TableRow& row) {
      return row.cells.size() == cells.size() && row.cells[col] == cells[col] && row.cells != cells;
    });
  }
  const auto is_a_copy = [&](const TableRow& row) { return row.cells == cells; };
  return 2 * recurring > filled ||
         (recurring > 0 && std::ranges::any_of(rows.subspan(index + 1), is_a_copy));
}

bool IsComment(const TableRow& row, std::span<const ColumnKind> columns) {
  const std::string& first = row.cells[0];
  if (!first.starts_with('#') || KindOf(first) == CellKind::kMissing) return false;
  if (!row.HasWidth(columns.size()) || first == "#" || first.starts_with("# ")) {
    return columns[0] != ColumnKind::kText || !row.HasWidth(columns.size()) ||
           CountNumbers(row) == 0;
  }
  if (columns[0] != ColumnKind::kText)
    return row.FilledSize() != columns.size() || CountNumbers(row) == 0;
  // In a column of words a cell may be #1001, and the rest of its row words and gaps.
  if (row.FilledSize() == 1) return !absl::ascii_isdigit(first[1]);
  return CountNumbers(row) == 0 && CountInNumericColumns(row, columns, CellKind::kWord) > 0;
}

void FindHeaderAboveNumbers(std::span<const TableRow> rows, const TableOptions& options,
                            TableLayout& layout) {
  HeaderFinder(rows, options, layout).Find();
}

}  // namespace lowdim::cli
