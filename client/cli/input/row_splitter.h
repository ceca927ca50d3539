#pragma once

#include <csv.h>

#include <cstddef>
#include <string>
#include <vector>

#include "client/cli/input/byte_stream.h"

namespace lowdim::cli {

struct TextRow {
  size_t line = 0;  // Where it begins.
  std::vector<std::string> cells;
  // It spans lines, and a quote in it neither ends a cell nor is doubled. It may be several rows.
  bool has_loose_quotes = false;

  // The number of cells up to the last that is not empty.
  size_t FilledSize() const;
};

bool HasCell(const TextRow& row, const std::string& text_in_any_case);

// Cuts one line at every separator. Only quotes around a whole cell are undone.
TextRow SplitPlainly(const Line& line, char separator);

// Cuts lines into cells, minding quotes. The separator ' ' stands for any run of spaces and tabs.
class RowSplitter {
 public:
  explicit RowSplitter(char separator);
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;
  ~RowSplitter();

  // Returns the row that this line completes, valid until the next call. Null if the row is empty,
  // or if a quoted cell goes on in the next line.
  const TextRow* Split(const Line& line);
  bool is_between_rows() const { return row_ended_; }
  // Throws if a quote is still open.
  void Finish() const;

 private:
  static void OnCell(void* text, size_t size, void* self);
  static void OnRowEnd(int terminator, void* self);

  char separator_;
  csv_parser parser_ = {};
  TextRow row_;
  std::string spanning_text_;  // Of a row that has passed its first line.
  bool row_ended_ = true;
};

}  // namespace lowdim::cli
