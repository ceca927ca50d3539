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

  // The number of cells up to the last that is not empty.
  size_t FilledSize() const;
};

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
  // Throws if a quote is still open.
  void Finish() const;

 private:
  static void OnCell(void* text, size_t size, void* self);
  static void OnRowEnd(int terminator, void* self);

  char separator_;
  csv_parser parser_ = {};
  TextRow row_;
  bool row_ended_ = true;
};

}  // namespace lowdim::cli
