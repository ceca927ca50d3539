// Splits the lines of a table into rows of cells.
#pragma once

#include <csv.h>

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cli/input/byte_stream.h"

namespace lowdim::cli {

struct TableRow {
  size_t line = 0;
  size_t last_line = 0;            // It differs from `line` if a quoted cell holds a line break.
  std::vector<std::string> cells;  // They have no spaces at either end.
  std::map<size_t, std::string> padded_cells = {};  // These had such spaces inside their quotes.
  // The row spans lines, and a quote in it neither ends a cell nor is doubled. Such a row may be
  // several rows that a stray quote has joined.
  bool has_loose_quotes = false;

  // Adds a cell whose quotes, and any spaces outside them, have been removed.
  void Add(std::string cell);
  // Returns a cell with the spaces that it had inside its quotes.
  const std::string& Verbatim(size_t col) const;
  // Counts the cells up to the last one that is not empty.
  size_t FilledSize() const;
  // Returns whether the row has a cell for each of `width` columns, and nothing beyond them.
  bool HasWidth(size_t width) const { return cells.size() >= width && FilledSize() <= width; }
};

bool HasCell(const TableRow& row, const std::string& text_in_any_case);
size_t CountNumbers(const TableRow& row);

// Splits one line at every separator, even inside quotes. Quotes around a whole cell are removed.
TableRow SplitPlainly(const Line& line, char separator);

// Splits lines by the quoting rules of CSV. The separator ' ' means any run of spaces and tabs.
class RowSplitter {
 public:
  explicit RowSplitter(char separator);
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;
  ~RowSplitter() { csv_free(&parser_); }

  // Returns the row that this line completes, which is valid until the next call. Returns null if
  // the row is empty, or if a quoted cell goes on in the next line.
  const TableRow* Split(const Line& line);
  bool is_between_rows() const { return row_ended_; }
  // Throws if a quote is still open.
  void Finish() const;

 private:
  static void OnCell(void* text, size_t size, void* self);
  static void OnRowEnd(int terminator, void* self);

  char separator_;
  csv_parser parser_ = {};
  TableRow row_;
  std::string spanning_text_;  // It is kept only for a row of several lines.
  bool row_ended_ = true;
};

// Returns the rows that are complete within these lines, without the empty ones.
std::vector<TableRow> SplitLines(std::span<const Line> lines, char separator, bool plainly = false);

// Streams the rows of a table, without the empty ones. The stream must outlive it.
class RowSource {
 public:
  // `head` holds the lines that were already taken from the stream, of which those before
  // `first_line` are dropped. If `tabbed_width` is above 1, a line with that many tab-separated
  // cells is taken as a whole row even if it opens a quote.
  RowSource(LineSource& stream, std::span<const Line> head, char separator, size_t first_line,
            size_t tabbed_width = 0);

  std::optional<TableRow> Next();
  // Reads ahead by `max_rows`, or by fewer if they are long. Next still returns these rows.
  const std::deque<TableRow>& Peek(size_t max_rows);

 private:
  std::optional<TableRow> SplitNextRow();
  bool BufferLines(size_t count);
  bool IsNextLineWholeRow();

  LineSource& stream_;
  size_t tabbed_width_;
  RowSplitter splitter_;
  std::deque<Line> lines_;
  std::deque<TableRow> peeked_;
};

}  // namespace lowdim::cli
