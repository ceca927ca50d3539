#include "client/cli/input/table/table_layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/input/table/table_columns.h"
#include "client/cli/text.h"
#include "proto/tables/columns.h"

namespace lowdim::cli {
namespace {

double ShareOfNumbers(std::span<const TableRow> rows, char separator) {
  size_t numbers = 0;
  size_t cells = 0;
  for (const TableRow& row : rows) {
    cells += row.cells.size() - std::ranges::count(row.cells, "");
    if (row.cells.size() < 2) continue;
    // "1 234" may be one number or two. Counted as one, it would let commas beat spaces in a file
    // that spaces separate.
    numbers += std::ranges::count_if(row.cells, [&](const std::string& cell) {
      return IsNumber(cell) && (separator != ',' || cell.find(' ') == std::string::npos);
    });
  }
  return cells == 0 ? 0 : static_cast<double>(numbers) / static_cast<double>(cells);
}

// Text with numbers in it, cut at its spaces, can yield more numbers than the true separator does.
// That separator then stands inside words, in most rows.
bool WordsHoldSeparators(std::span<const TableRow> rows) {
  const auto holds_one = [](const std::string& cell) {
    return cell.find_first_of(",;|") != std::string::npos && !IsNumber(cell);
  };
  const auto is_miscut = [&](const TableRow& row) {
    return CountNumbers(row) > 0 && std::ranges::any_of(row.cells, holds_one);
  };
  return 2 * std::ranges::count_if(rows, is_miscut) > std::ranges::count_if(rows, CountNumbers);
}

// Only rows with a number count. On a tie, the width that reached the count first wins.
size_t CommonestWidth(std::span<const TableRow> rows) {
  std::map<size_t, size_t> counts;
  size_t width = 0;
  for (const TableRow& row : rows) {
    if (CountNumbers(row) == 0) continue;
    const size_t count = ++counts[row.cells.size()];
    if (count > counts[width]) width = row.cells.size();
  }
  return width;
}

ColumnKind KindOfColumn(std::span<const TableRow* const> rows, size_t col) {
  size_t numbers = 0;
  size_t words = 0;
  bool fractions = false;
  for (const TableRow* row : rows) {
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

// Counts the rows that have another width than most, or only one cell.
size_t CountMisfits(std::span<const TableRow> rows) {
  std::map<size_t, size_t> counts;
  size_t most = 0;
  for (const TableRow& row : rows) {
    if (row.cells.size() > 1) most = std::max(most, ++counts[row.cells.size()]);
  }
  return rows.size() - most;
}

bool MostlyHoldInWords(std::span<const TableRow> rows, char sign) {
  const auto holds_it = [&](const std::string& cell) {
    return cell.find(sign) != std::string::npos && !IsNumber(cell);
  };
  return 2 * std::ranges::count_if(
                 rows,
                 [&](const TableRow& row) { return std::ranges::any_of(row.cells, holds_it); }) >
         std::ssize(rows);
}

// Returns the separator that turns the greatest share of the cells into numbers. Where words
// outnumber numbers, a wrong one may yield more, as the comma does in "red;small;1,5". So it loses
// to an earlier one that it leaves inside words, and that cuts the rows more evenly.
char FindSeparator(std::span<const Line> head) {
  struct Trial {
    char separator;
    double share;
    size_t misfits;
  };
  std::vector<Trial> earlier;
  Trial best{'\t', 0, 0};
  // On a tie the earlier wins: "1,5;2" is more likely cut at the semicolon than at the comma.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const std::vector<TableRow> rows = SplitLines(head, separator);
    const Trial trial{separator, ShareOfNumbers(rows, separator), CountMisfits(rows)};
    const auto is_better = [&](const Trial& other) {
      // Spaces cut "1,1 day" into a number and a word, but leave its header "n,x" whole.
      if (separator == ' ' && other.share > 0 && other.misfits == 0 && trial.misfits > 0)
        return true;
      return other.misfits < trial.misfits + (other.share > 0 ? 1 : 0) &&
             MostlyHoldInWords(rows, other.separator);
    };
    if (separator == ' ' && best.share > 0 && WordsHoldSeparators(rows)) continue;
    if (trial.share > best.share && std::ranges::none_of(earlier, is_better)) best = trial;
    earlier.push_back(trial);
  }
  return best.separator;
}

std::vector<ColumnKind> FindColumnKinds(std::span<const TableRow> rows) {
  const size_t width = CommonestWidth(rows);
  std::vector<const TableRow*> full;
  std::vector<const TableRow*> with_numbers;
  for (const TableRow& row : rows) {
    if (!row.HasWidth(width)) continue;
    // A title that a spreadsheet padded with separators says nothing about the columns.
    if (row.FilledSize() > 1 || CountNumbers(row) > 0) full.push_back(&row);
    if (CountNumbers(row) > 0) with_numbers.push_back(&row);
  }
  std::vector<ColumnKind> columns(width);
  for (size_t col = 0; col < width; ++col) {
    const bool blank =
        std::ranges::all_of(full, [&](const TableRow* row) { return row->cells[col].empty(); });
    columns[col] = blank ? ColumnKind::kBlank : KindOfColumn(with_numbers, col);
  }
  while (!columns.empty() && columns.back() == ColumnKind::kBlank) columns.pop_back();
  return columns;
}

TableLayout FindNumberLayout(std::span<const Line> head, const TableOptions& options) {
  const char separator = options.separator ? *options.separator : FindSeparator(head);
  const std::vector<TableRow> rows = SplitLines(head, separator);
  TableLayout layout{.separator = separator, .columns = FindColumnKinds(rows)};
  // A few rows of words may have a number, such as "7" among the names of models.
  if (std::ranges::none_of(layout.columns, IsNumeric) ||
      (rows.size() > 20 && 10 * std::ranges::count_if(rows, CountNumbers) < std::ssize(rows) &&
       2 * CountMisfits(rows) < rows.size())) {
    return {.separator = separator};
  }
  FindHeaderAboveNumbers(rows, options, layout);
  const size_t skipped = layout.titles + (layout.header_line == 0 ? 0 : 1);
  if (skipped > 0) layout.first_data_line = rows[skipped - 1].last_line + 1;
  layout.sample_rows = rows.size() - skipped;
  return layout;
}

// A table of texts may hold no number, so each separator is tried, and judged by whether it yields
// a header and rows of one width. This is the outcome for one separator.
struct SeparatorTrial {
  char separator;
  std::vector<TableRow> rows = {};
  size_t header = 0;  // It is rows.size() if no row has the expected names.
  size_t width = 1;
  double fit = 0;  // This share of the rows has the width. It is 0 for a single column.

  bool has_header() const { return header < rows.size(); }
};

// A header must have every name that the options give. If they give none, one usual name will do.
bool NamesColumns(const TableRow& row, const TableOptions& options) {
  const auto is_here = [&](const std::string& name) { return HasCell(row, name); };
  const std::vector<std::string> asked = NamesAskedFor(options);
  if (asked.empty() && HasModelsNames(row, options)) return true;
  if (!asked.empty()) return std::ranges::all_of(asked, is_here);
  return is_here("text") || is_here("label") || is_here("id");
}

SeparatorTrial TrySeparator(char separator, std::span<const Line> head,
                            const TableOptions& options) {
  constexpr size_t kMostTitles = 20;
  // A tab is never part of a header or of most texts, but a lone quote may be.
  SeparatorTrial trial{.separator = separator,
                       .rows = SplitLines(head, separator, separator == '\t')};
  const std::vector<TableRow>& rows = trial.rows;
  std::map<size_t, size_t> counts;
  for (const TableRow& row : rows) {
    const size_t size = row.cells.size();
    if (size > 1 && ++counts[size] > counts[trial.width]) trial.width = size;
  }
  trial.header = rows.size();
  for (size_t i = 0; i < std::min(rows.size(), kMostTitles) && options.has_header != false; ++i) {
    if (!NamesColumns(rows[i], options)) {
      // Without a name to look for, only titles may stand above the header.
      if (NamesAskedFor(options).empty() && rows[i].FilledSize() >= trial.width) break;
    } else if (!trial.has_header() || rows[i].FilledSize() > trial.width) {
      trial.header = i;
      if (rows[i].FilledSize() > 1) break;
    }
  }
  if (trial.has_header()) trial.width = rows[trial.header].cells.size();
  if (trial.width > 1) trial.fit = static_cast<double>(counts[trial.width]) / rows.size();
  return trial;
}

SeparatorTrial BestTrial(std::span<const Line> head, const TableOptions& options) {
  if (options.separator) return TrySeparator(*options.separator, head, options);
  const auto merit = [](const SeparatorTrial& one) {
    // Texts hold commas, so a comma must do clearly better than a tab to win.
    const double bonus = one.separator == '\t' && one.fit > 0 ? 0.4 : 0;
    return std::pair(one.has_header(), one.fit + bonus);
  };
  SeparatorTrial best = TrySeparator('\t', head, options);
  for (const char separator : {';', '|', ','}) {
    SeparatorTrial other = TrySeparator(separator, head, options);
    if (merit(other) > merit(best)) best = std::move(other);
  }
  return best;
}

bool CouldBeNames(const TableRow& row) {
  constexpr size_t kLongestName = 24;
  return CountNumbers(row) == 0 && std::ranges::all_of(row.cells, [](const std::string& cell) {
           return cell.size() <= kLongestName && std::ranges::count(cell, ' ') <= 2;
         });
}

// Returns the index of the header's row, or the number of rows if there is no header.
size_t FindHeaderAboveTexts(const SeparatorTrial& trial, const TableOptions& options) {
  const std::vector<TableRow>& rows = trial.rows;
  if (trial.has_header() || options.has_header == false) return trial.header;
  size_t first = 0;
  while (first < rows.size() && rows[first].FilledSize() < std::min<size_t>(2, trial.width))
    ++first;
  // If a name that was asked for is missing, the columns are looked up here, and the error lists
  // them.
  if (options.has_header == true || !NamesAskedFor(options).empty()) return first;
  if (first > 0 || CouldBeNames(rows[0])) {
    throw Failure(
        "line {} is ambiguous: it may be a title, a header or a text; pass --header or "
        "--no-header",
        rows[0].line);
  }
  return rows.size();
}

// Returns whether a row stands out from the rows below it as their header does: as a word above
// dates or amounts, or as one that never comes again in a column of few words.
bool StandsOut(std::span<const TableRow> rows, size_t index) {
  for (size_t col = 0; col < rows[index].cells.size(); ++col) {
    std::vector<std::string_view> below;
    for (const TableRow& row : rows.subspan(index + 1)) {
      if (col < row.cells.size()) below.emplace_back(row.cells[col]);
    }
    const std::string_view name = rows[index].cells[col];
    const tables::Content content = tables::ContentOf(below);
    if (content == tables::Content::kNothing) continue;
    if (content != tables::Content::kWords) {
      if (tables::ContentOf({&name, 1}) == tables::Content::kWords) return true;
    } else if (3 * std::set(below.begin(), below.end()).size() <= below.size() &&
               std::ranges::count(below, name) == 0) {
      return true;
    }
  }
  return false;
}

// Lays out a table that has no column of plain numbers.
TableLayout FindWordLayout(std::span<const Line> head, const TableOptions& options) {
  const SeparatorTrial trial = BestTrial(head, options);
  const std::vector<TableRow>& rows = trial.rows;
  TableLayout layout{.separator = trial.separator};
  if (trial.fit < 0.7 && !(trial.has_header() && HasModelsNames(rows[trial.header], options)))
    return layout;
  size_t first = trial.has_header() ? trial.header : 0;
  while (!trial.has_header() && first + 1 < rows.size() &&
         (rows[first].FilledSize() < 2 || rows[first].cells[0].starts_with("# ")))
    ++first;
  std::optional<bool> has_header = options.has_header;
  if (!has_header && (trial.has_header() || !NamesAskedFor(options).empty())) has_header = true;
  if (!has_header && RecursBelow(rows, first)) has_header = false;
  if (!has_header && !StandsOut(rows, first)) {
    throw Failure(
        "line {} is ambiguous: it may be a header or a row of words; pass --header or --no-header, "
        "or for texts --text-column or --lines",
        rows[first].line);
  }
  layout.titles = first;
  layout.first_data_line = rows[first].line;
  if (has_header != false) {
    layout.names = rows[first].cells;
    layout.header_line = rows[first].line;
    layout.first_data_line = rows[first].last_line + 1;
  }
  layout.columns.assign(has_header != false ? layout.names.size() : trial.width, ColumnKind::kText);
  for (size_t col = 0; col < layout.columns.size(); ++col) {
    const auto is_blank = [&](const TableRow& row) {
      return col >= row.cells.size() || row.cells[col].empty();
    };
    if (std::all_of(rows.begin() + first, rows.end(), is_blank))
      layout.columns[col] = ColumnKind::kBlank;
  }
  return layout;
}

TableLayout FindTextLayout(std::span<const Line> head, const TableOptions& options) {
  const SeparatorTrial trial = BestTrial(head, options);
  if (trial.rows.empty()) throw Failure("there are no rows");
  TableLayout layout{.separator = trial.separator, .sample_rows = 10'000};
  if (const size_t header = FindHeaderAboveTexts(trial, options); header < trial.rows.size()) {
    const TableRow& row = trial.rows[header];
    if (!std::ranges::all_of(row.cells, IsUtf8)) throw Failure("line {} {}", row.line, kNotUtf8);
    layout.names = row.cells;
    layout.titles = header;
    layout.header_line = row.line;
    layout.first_data_line = row.last_line + 1;
  }
  layout.columns.assign(layout.names.empty() ? trial.width : layout.names.size(),
                        ColumnKind::kText);
  return layout;
}

}  // namespace

std::vector<Line> ReadHead(LineSource& stream) {
  constexpr size_t kEnoughLines = 1000;
  constexpr size_t kFewestLines = 30;  // These are read however long they are.
  constexpr size_t kEnoughBytes = 256 << 10;
  constexpr size_t kMostLines = 100'000;  // Empty ones count too.
  std::vector<Line> head;
  size_t filled = 0;
  size_t bytes = 0;
  Line line;
  while (filled < kEnoughLines && head.size() < kMostLines &&
         (filled < kFewestLines || bytes < kEnoughBytes) && stream.ReadLine(line)) {
    if (line.text.find_first_not_of(" \t,;") != std::string::npos) ++filled;
    bytes += line.text.size();
    head.push_back(line);
  }
  return head;
}

TableLayout FindTableLayout(std::span<const Line> head, const TableOptions& options) {
  if (!options.text_column.empty()) return FindTextLayout(head, options);
  const TableLayout layout = FindNumberLayout(head, options);
  return layout.columns.empty() ? FindWordLayout(head, options) : layout;
}

}  // namespace lowdim::cli
