#include "client/cli/output/table_printer.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

bool LooksLikeFormula(const std::string& cell) {
  double number = 0;
  return cell.find_first_of("=+-@\t\r") == 0 &&
         !(absl::SimpleAtod(cell, &number) && std::isfinite(number));
}

std::string CsvCell(std::string cell) {
  if (LooksLikeFormula(cell)) cell.insert(cell.begin(), '\'');
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return fmt::format("\"{}\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}));
}

size_t CountCharacters(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

TablePrinter::TablePrinter(Destination& destination, Format format,
                           const std::vector<OutputColumn>& header)
    : destination_(destination), format_(format), widths_(header.size()) {
  if (format == Format::kParquet) {
    parquet_.emplace(destination, header);
    return;
  }
  std::vector<std::string> names(header.size());
  std::ranges::transform(header, names.begin(), &OutputColumn::name);
  AddRow(std::move(names));
}

void TablePrinter::AddRow(std::vector<std::string> cells) {
  cells.resize(widths_.size());
  for (std::string& cell : cells) {
    if (!parquet_) cell = format_ == Format::kCsv ? CsvCell(cell) : Printable(cell);
  }
  rows_.push_back(std::move(cells));
}

void TablePrinter::Flush() {
  if (format_ == Format::kCsv) {
    for (const auto& row : rows_) destination_.Write(absl::StrJoin(row, ",") + '\n');
  } else if (format_ == Format::kTable) {
    WriteAligned();
  } else if (parquet_) {
    parquet_->Write(rows_);
  }
  rows_.clear();
}

void TablePrinter::Finish() {
  if (parquet_) parquet_->Finish();
}

void TablePrinter::WriteAligned() {
  for (const auto& row : rows_) {
    for (size_t col = 0; col < row.size(); ++col) {
      widths_[col] = std::max(widths_[col], CountCharacters(row[col]));
    }
  }
  for (const auto& row : rows_) {
    std::string line;
    for (size_t col = 0; col < row.size(); ++col) {
      line += row[col] + std::string(widths_[col] + 2 - CountCharacters(row[col]), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    destination_.Write(line + '\n');
  }
}

}  // namespace lowdim::cli
