#include "client/cli/input/row_splitter.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "client/cli/failure.h"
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

size_t TextRow::FilledSize() const {
  size_t size = cells.size();
  while (size > 0 && cells[size - 1].empty()) --size;
  return size;
}

bool HasCell(const TextRow& row, const std::string& text_in_any_case) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return EqualsIgnoringCase(cell, text_in_any_case);
  });
}

TextRow SplitPlainly(const Line& line, char separator) {
  TextRow row{.line = line.number, .cells = absl::StrSplit(line.text, separator)};
  for (std::string& cell : row.cells) {
    absl::StripAsciiWhitespace(&cell);
    if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) continue;
    const std::string inner = cell.substr(1, cell.size() - 2);
    if (absl::StrReplaceAll(inner, {{"\"\"", ""}}).find('"') != std::string::npos) continue;
    cell = absl::StrReplaceAll(inner, {{"\"\"", "\""}});
    absl::StripAsciiWhitespace(&cell);
  }
  return row;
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
    spanning_text_.clear();
    row_ended_ = false;
  }
  std::string text = line.text + '\n';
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
