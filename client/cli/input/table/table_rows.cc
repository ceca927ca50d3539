#include "client/cli/input/table/table_rows.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

bool IsStrictlyQuoted(const std::string& text, char separator) {
  csv_parser strict = {};
  csv_init(&strict, CSV_STRICT);
  csv_set_delim(&strict, separator);
  csv_set_blk_size(&strict, text.size() + 1);
  const size_t parsed = csv_parse(&strict, text.data(), text.size(), nullptr, nullptr, nullptr);
  csv_free(&strict);
  return parsed == text.size();
}

}  // namespace

void TableRow::Add(std::string cell) {
  if (!cell.empty() && (absl::ascii_isspace(cell.front()) || absl::ascii_isspace(cell.back()))) {
    padded_cells[cells.size()] = cell;
    absl::StripAsciiWhitespace(&cell);
  }
  cells.push_back(std::move(cell));
}

const std::string& TableRow::Verbatim(size_t col) const {
  const auto padded = padded_cells.find(col);
  return padded == padded_cells.end() ? cells[col] : padded->second;
}

size_t TableRow::FilledSize() const {
  size_t size = cells.size();
  while (size > 0 && cells[size - 1].empty()) --size;
  return size;
}

bool HasCell(const TableRow& row, const std::string& text_in_any_case) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return EqualsIgnoringCase(cell, text_in_any_case);
  });
}

size_t CountNumbers(const TableRow& row) { return std::ranges::count_if(row.cells, IsNumber); }

TableRow SplitPlainly(const Line& line, char separator) {
  TableRow row{.line = line.number, .last_line = line.number};
  for (const auto piece : absl::StrSplit(line.text, separator)) {
    const std::string cell(absl::StripAsciiWhitespace(piece));
    const bool has_quotes = cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"');
    const std::string inner = has_quotes ? cell.substr(1, cell.size() - 2) : "";
    const bool is_quoted =
        has_quotes && absl::StrReplaceAll(inner, {{"\"\"", ""}}).find('"') == std::string::npos;
    row.Add(is_quoted ? absl::StrReplaceAll(inner, {{"\"\"", "\""}}) : cell);
  }
  return row;
}

RowSplitter::RowSplitter(char separator) : separator_(separator) {
  csv_init(&parser_, CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 20);  // It grows by this much, so an open quote stays cheap.
}

const TableRow* RowSplitter::Split(const Line& line) {
  if (row_ended_) {
    row_.line = line.number;
    row_.cells.clear();
    row_.padded_cells.clear();
    spanning_text_.clear();
    row_ended_ = false;
  }
  row_.last_line = line.number;
  std::string text = line.text + std::string(line.ending);
  if (separator_ == ' ') std::ranges::replace(text, '\t', ' ');
  if (csv_parse(&parser_, text.data(), text.size(), OnCell, OnRowEnd, this) != text.size()) {
    throw Failure("line {}: {}", line.number, csv_strerror(csv_error(&parser_)));
  }
  if (!row_ended_ || !spanning_text_.empty()) spanning_text_ += text;
  row_.has_loose_quotes =
      row_ended_ && !spanning_text_.empty() && !IsStrictlyQuoted(spanning_text_, separator_);
  return row_ended_ && row_.FilledSize() > 0 ? &row_ : nullptr;
}

void RowSplitter::Finish() const {
  if (!row_ended_) throw Failure("line {} opens a quote that is never closed", row_.line);
}

void RowSplitter::OnCell(void* text, size_t size, void* self) {
  auto& splitter = *static_cast<RowSplitter*>(self);
  if (text != nullptr) {
    splitter.row_.Add({static_cast<const char*>(text), size});
  } else if (splitter.separator_ != ' ') {
    splitter.row_.cells.emplace_back();
  }
}

void RowSplitter::OnRowEnd(int /*terminator*/, void* self) {
  static_cast<RowSplitter*>(self)->row_ended_ = true;
}

std::vector<TableRow> SplitLines(std::span<const Line> lines, char separator, bool plainly) {
  RowSplitter splitter(separator);
  std::vector<TableRow> rows;
  for (const Line& line : lines) {
    if (plainly) {
      if (const TableRow row = SplitPlainly(line, separator); row.FilledSize() > 0)
        rows.push_back(row);
    } else if (const TableRow* row = splitter.Split(line)) {
      rows.push_back(*row);
    }
  }
  return rows;
}

RowSource::RowSource(LineSource& stream, std::span<const Line> head, char separator,
                     size_t first_line, size_t tabbed_width)
    : stream_(stream),
      tabbed_width_(tabbed_width),
      splitter_(separator),
      lines_(head.begin(), head.end()) {
  std::erase_if(lines_, [&](const Line& line) { return line.number < first_line; });
}

std::optional<TableRow> RowSource::Next() {
  if (peeked_.empty()) return SplitNextRow();
  TableRow row = std::move(peeked_.front());
  peeked_.pop_front();
  return row;
}

const std::deque<TableRow>& RowSource::Peek(size_t max_rows) {
  constexpr size_t kEnoughBytes = 64 << 20;
  for (size_t bytes = 0; peeked_.size() < max_rows && bytes < kEnoughBytes;) {
    std::optional<TableRow> row = SplitNextRow();
    if (!row) break;
    for (const std::string& cell : row->cells) bytes += cell.size() + sizeof(std::string);
    peeked_.push_back(*std::move(row));
  }
  return peeked_;
}

std::optional<TableRow> RowSource::SplitNextRow() {
  while (BufferLines(1)) {
    const bool is_whole = splitter_.is_between_rows() && IsNextLineWholeRow();
    const Line line = std::move(lines_.front());
    lines_.pop_front();
    if (is_whole) {
      if (TableRow row = SplitPlainly(line, '\t'); row.FilledSize() > 0) return row;
    } else if (const TableRow* row = splitter_.Split(line)) {
      return *row;
    }
  }
  splitter_.Finish();
  return std::nullopt;
}

// Returns false if the stream ends before `count` lines are buffered.
bool RowSource::BufferLines(size_t count) {
  for (Line line; lines_.size() < count && stream_.ReadLine(line);) lines_.push_back(line);
  return lines_.size() >= count;
}

// Many programs write tab-separated text with no quoting at all, so a quote that opens a cell may
// be part of the text. It is, unless the cell runs on into a line that is not a whole row.
bool RowSource::IsNextLineWholeRow() {
  const auto has_every_tab = [&](const Line& line) {
    return std::cmp_equal(std::ranges::count(line.text, '\t') + 1, tabbed_width_);
  };
  if (tabbed_width_ <= 1 || !has_every_tab(lines_[0])) return false;
  const std::string last_cell = lines_[0].text.substr(lines_[0].text.rfind('\t') + 1);
  if (!last_cell.starts_with('"') || std::ranges::count(last_cell, '"') % 2 == 0) return true;
  size_t next = 1;
  while (BufferLines(next + 1) && lines_[next].text.empty()) ++next;
  return next == lines_.size() || has_every_tab(lines_[next]);
}

}  // namespace lowdim::cli
