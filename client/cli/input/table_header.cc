#include "client/cli/input/table_header.h"

#include <algorithm>
#include <optional>

#include "client/cli/failure.h"
#include "client/cli/input/numbers.h"
#include "client/cli/input/row_kinds.h"
#include "client/cli/input/table_columns.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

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
    if (options_.has_header != false) {
      if (const std::optional<size_t> header = FindHeader()) return WithHeader(*header);
    }
    const size_t first = FirstRow([&](const TextRow& row) { return !IsTitle(row, columns_); });
    if (first == rows_.size() || options_.has_header == false) return {.titles = first};
    if (first > 0) CheckSurelyTitle(rows_[first - 1]);
    if (options_.has_header == true) return WithHeader(first);
    CheckSurelyData(first);
    return {.titles = first};
  }

 private:
  template <typename Test>
  size_t FirstRow(const Test& test) const {
    return std::ranges::find_if(rows_, test) - rows_.begin();
  }

  // From the surest sign to the least sure.
  std::optional<size_t> FindHeader() const {
    const size_t data = FirstRow([&](const TextRow& row) { return IsMostlyData(row, columns_); });
    for (size_t i = 0; i <= data && i < rows_.size(); ++i) {
      if (HasKnownNames(Uncommented(rows_[i])) || HeadsAnIndex(i)) return i;
    }
    for (size_t i = data; i-- > 0;) {
      if (IsComment(rows_[i], columns_)) continue;
      if (!IsRowOfNames(rows_[i], columns_) && !IsShortHeader(i)) continue;
      // Of two such rows the upper names the columns, and the reader refuses the lower. Among
      // spaces, though, any title may have as many words as there are columns.
      while (i > 0 && separator_ != ' ' && rows_[i - 1].line + 1 == rows_[i].line &&
             !IsComment(rows_[i - 1], columns_) && IsRowOfNames(rows_[i - 1], columns_)) {
        --i;
      }
      return i;
    }
    if (data > 0 && IsRowOfNames(Uncommented(rows_[data - 1]), columns_)) return data - 1;
    return std::nullopt;
  }

  // NumPy writes its header as a comment.
  TextRow Uncommented(TextRow row) const {
    if (!IsComment(row, columns_)) return row;
    if (row.cells[0] != "#") {
      row.cells[0].erase(0, row.cells[0].find_first_not_of("# "));
    } else if (separator_ == ' ' && row.cells.size() > 1) {
      row.cells.erase(row.cells.begin());
    }
    return row;
  }

  bool HasKnownNames(const TextRow& row) const {
    const std::vector<std::string> asked = NamesAskedFor(options_);
    const auto is_here = [&](const std::string& name) { return HasCell(row, name); };
    if (!asked.empty()) return FitsAsHeader(row) && std::ranges::all_of(asked, is_here);
    return row.FilledSize() == width_ && (is_here("id") || is_here("label"));
  }

  // pandas leaves the name of its row numbers empty.
  bool HeadsAnIndex(size_t index) const {
    const TextRow& row = rows_[index];
    return row.FilledSize() == width_ && row.cells[0].empty() &&
           AreNumbered(rows_.subspan(index + 1));
  }

  bool FitsAsHeader(const TextRow& row) const {
    return row.FilledSize() == width_ || row.FilledSize() + 1 == width_;
  }

  // A row of words that is one short may just as well be a title, so the first column must look
  // like labels.
  bool IsShortHeader(size_t index) const {
    const TextRow& row = rows_[index];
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
  bool LastIsUnnamed(const TextRow& row) const {
    if (row.cells.size() < width_) return false;
    if (EqualsIgnoringCase(row.cells[0], "id") || EqualsIgnoringCase(row.cells[0], "label"))
      return true;
    return columns_[0] == ColumnKind::kFractions ||
           (IsNumeric(columns_[0]) && columns_.back() == ColumnKind::kText);
  }

  // Single words, about as many as the columns, are more likely a header that does not fit. Half
  // as many means that decimal commas were cut as separators.
  void CheckSurelyTitle(const TextRow& row) const {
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
    const TextRow& row = rows_[index];
    if (!HasWidth(row, width_)) return;  // The reader refuses it as ragged.
    for (size_t col = 0; col < width_; ++col) {
      if (!IsNumeric(columns_[col]) || KindOf(row.cells[col]) != CellKind::kWord) continue;
      throw Failure(
          "line {}, column {}: {} is not a number, unlike the rest of its column; say whether the "
          "line is a header with --header or --no-header",
          row.line, col + 1, Quoted(row.cells[col]));
    }
    if (BeginsWithNumericNames(rows_.subspan(index), columns_)) {
      throw Failure(
          "line {} is ambiguous: its numbers look like the names of columns; pass --header or "
          "--no-header",
          row.line);
    }
  }

  TableStart WithHeader(size_t index) const {
    const TextRow row = Uncommented(rows_[index]);
    if (!FitsAsHeader(row)) {
      throw Failure("line {}: the header has {}, and the rows have {}", row.line,
                    Counted(row.FilledSize(), "name"), Counted(width_, "column"));
    }
    TableStart start{.titles = index, .header_line = row.line, .names = row.cells};
    if (row.FilledSize() < width_ && !LastIsUnnamed(row)) {
      start.names.insert(start.names.begin(), "");
      start.labels_first = !AreNumbered(rows_.subspan(index + 1));  // R writes row numbers so.
    }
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

std::string TableStart::NameOf(size_t col) const {
  return names.empty() || names[col].empty() ? "" : fmt::format(" ({})", Quoted(names[col]));
}

TableStart FindStart(std::span<const TextRow> rows, std::span<const ColumnKind> columns,
                     char separator, const TableOptions& options) {
  return StartFinder(rows, columns, separator, options).Find();
}

}  // namespace lowdim::cli
