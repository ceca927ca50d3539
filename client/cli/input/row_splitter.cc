#include "client/cli/input/row_splitter.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/cli/failure.h"

namespace lowdim::cli {

size_t TextRow::FilledSize() const {
  size_t size = cells.size();
  while (size > 0 && cells[size - 1].empty()) --size;
  return size;
}

RowSplitter::RowSplitter(char separator) : separator_(separator) {
  csv_init(&parser_, CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 20);  // It grows by this much, so an open quote stays cheap.
}

RowSplitter::~RowSplitter() { csv_free(&parser_); }

const TextRow* RowSplitter::Split(const Line& line) {
  if (row_ended_) {
    row_.line = line.number;
    row_.cells.clear();
    row_ended_ = false;
  }
  std::string text = line.text + '\n';
  if (separator_ == ' ') std::ranges::replace(text, '\t', ' ');
  if (csv_parse(&parser_, text.data(), text.size(), OnCell, OnRowEnd, this) != text.size()) {
    throw Failure("line {}: {}", line.number, csv_strerror(csv_error(&parser_)));
  }
  return row_ended_ && row_.FilledSize() > 0 ? &row_ : nullptr;
}

void RowSplitter::Finish() const {
  if (!row_ended_) throw Failure("line {} opens a quote that is never closed", row_.line);
}

void RowSplitter::OnCell(void* text, size_t size, void* self) {
  auto& splitter = *static_cast<RowSplitter*>(self);
  if (text != nullptr) {
    splitter.row_.cells.emplace_back(static_cast<const char*>(text), size);
    absl::StripAsciiWhitespace(&splitter.row_.cells.back());
  } else if (splitter.separator_ != ' ') {
    splitter.row_.cells.emplace_back();
  }
}

void RowSplitter::OnRowEnd(int /*terminator*/, void* self) {
  static_cast<RowSplitter*>(self)->row_ended_ = true;
}

}  // namespace lowdim::cli
