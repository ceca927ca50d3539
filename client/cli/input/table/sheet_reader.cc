// Reads a sheet of an .xlsx file as the lines of comma-separated text that it could be saved as, so
// that its titles, header and columns are judged by the same rules.
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "client/cli/input/reader.h"
#include "client/cli/input/table/workbook.h"
#include "client/cli/input/table/xml_stream.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// A place such as "C7". Its numbers count from 1, and are 0 if they are left out.
struct CellPlace {
  explicit CellPlace(std::string_view text) {
    constexpr size_t kMostLetters = 3;
    for (size_t i = 0; i < kMostLetters && !text.empty() && absl::ascii_isupper(text[0]); ++i) {
      col = 26 * col + (text[0] - 'A' + 1);
      text.remove_prefix(1);
    }
    if (!absl::SimpleAtoi(std::string(text), &row)) row = 0;
  }

  size_t col = 0;
  size_t row = 0;
};

class SheetLines final : public LineSource {
 public:
  SheetLines(const ZipArchive& archive, const Workbook& book, const Workbook::Sheet& sheet,
             char decimal_mark)
      : archive_(archive),
        book_(book),
        decimal_mark_(decimal_mark),
        xml_(archive.Open(sheet.entry),
             {[this](auto name, const auto& attributes) { OnStart(name, attributes); },
              [this](auto name, const auto& text) { OnEnd(name, text); }}) {
    // A row leaves out its last empty cells, so the first rows together must show the width.
    constexpr size_t kRowsAhead = 1000;
    while (rows_.size() < kRowsAhead && xml_.ParseMore()) {
    }
  }

  bool is_empty() const { return width_ == 0; }

  bool ReadLine(Line& line) override {
    while (rows_.empty() && xml_.ParseMore()) {
    }
    if (rows_.empty()) return false;
    Row& row = rows_.front();
    Count(width_ - row.cells);
    line = {.number = row.number, .text = std::move(row.text.append(width_ - row.cells, ','))};
    rows_.pop_front();
    return true;
  }

 private:
  struct Row {
    size_t number = 0;
    size_t cells = 1;
    std::string text = {};
  };

  // Shared strings and empty cells take far more room here than in the file.
  void Count(size_t bytes) { archive_.CheckUnpacked(static_cast<double>(bytes_ += bytes)); }

  void OnStart(std::string_view name, const XmlStream::Attributes& attributes) {
    string_.OnStart(name);
    if (name == "row") {
      row_ = {.number = std::max(row_.number + 1, CellPlace(attributes["r"]).row)};
      col_ = 0;
    } else if (name == "c") {
      col_ = std::max(col_ + 1, CellPlace(attributes["r"]).col);
      type_ = attributes["t"];
      size_t style = 0;
      const bool is_known =
          absl::SimpleAtoi(std::string(attributes["s"]), &style) && style < book_.styles.size();
      style_ = is_known ? book_.styles[style] : Workbook::Style::kPlain;
      has_formula_ = false;
      value_.clear();
    } else if (name == "f") {
      has_formula_ = true;
    } else if (name == "mergeCell") {
      CheckMerged(attributes["ref"]);
    }
  }

  void OnEnd(std::string_view name, const std::string& text) {
    string_.OnEnd(name, text);
    if (name == "v") value_ = text;
    if (name == "is") value_ = string_.Take();
    if (name == "c") AddCell(Spelling());
    if (name == "row" && !row_.text.empty()) {
      rows_.push_back(row_);
      row_.text.clear();
    }
  }

  std::string Spelling() const {
    if (value_.empty() && has_formula_ && type_ != "str") {
      throw Failure(
          "line {}, column {}: the formula has no saved result; open the file in a spreadsheet, "
          "and "
          "save it",
          row_.number, col_);
    }
    if (value_.empty()) return "";
    if (type_ == "b") return value_ == "0" || value_ == "false" ? "false" : "true";
    if (type_ == "s") {
      size_t index = 0;
      if (absl::SimpleAtoi(value_, &index) && index < book_.strings.size())
        return book_.strings[index];
      throw Failure("line {}, column {}: the cell's text is not in the file", row_.number, col_);
    }
    double number = 0;
    if ((!type_.empty() && type_ != "n") || !absl::SimpleAtod(value_, &number)) return value_;
    if (style_ == Workbook::Style::kDate) return book_.DateOf(number);
    if (style_ == Workbook::Style::kClock && number >= 0 && number < 1e6) return ClockOf(number);
    std::string numeral = fmt::format("{}", number);
    std::ranges::replace(numeral, '.', decimal_mark_);
    return numeral;
  }

  static std::string ClockOf(double days) {
    const int64_t milliseconds = std::llround(days * 86'400'000);
    const int64_t seconds = milliseconds / 1000;
    return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                       milliseconds % 1000 == 0 ? "" : fmt::format(".{:03}", milliseconds % 1000));
  }

  void AddCell(const std::string& cell) {
    if (cell.empty()) return;
    Count(col_ - row_.cells + cell.size());
    row_.text.append(col_ - row_.cells, ',');
    row_.text += '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
    row_.cells = col_;
    width_ = std::max(width_, col_);
  }

  // Only the first cell holds the value, so the others would pass for gaps. Titles and headers are
  // merged across columns, or from the first row.
  static void CheckMerged(std::string_view range) {
    const CellPlace first(range.substr(0, range.find(':')));
    const CellPlace last(range.substr(range.find(':') + 1));
    if (first.col != last.col || first.row == last.row || last.row <= 2) return;
    throw Failure("the cells {} are merged; unmerge them, and give each row its value",
                  Quoted(range));
  }

  const ZipArchive& archive_;
  const Workbook& book_;
  char decimal_mark_;
  std::deque<Row> rows_;
  size_t width_ = 0;
  size_t bytes_ = 0;
  // These are of the row and the cell that are being parsed.
  Row row_;
  size_t col_ = 0;
  std::string type_;
  std::string value_;
  Workbook::Style style_ = Workbook::Style::kPlain;
  bool has_formula_ = false;
  RichText string_;
  XmlStream xml_;
};

}  // namespace

std::unique_ptr<Reader> MakeSheetReader(const ZipArchive& archive, const InputOptions& options,
                                        TableOptions table, const ExpectedInput& expected) {
  struct Parts {
    ZipArchive archive;
    Workbook book{archive};
    std::optional<SheetLines> lines = std::nullopt;
  };
  const auto parts = std::make_shared<Parts>(archive);
  std::vector<std::string> names;
  for (const Workbook::Sheet& sheet : parts->book.sheets) {
    names.push_back(Quoted(sheet.name));
    if (options.sheet.empty() ? sheet.is_hidden : !EqualsIgnoringCase(sheet.name, options.sheet))
      continue;
    SheetLines& lines =
        parts->lines.emplace(parts->archive, parts->book, sheet, table.decimal_mark.value_or('.'));
    if (lines.is_empty() && options.sheet.empty()) continue;
    std::string format = "sheet " + Quoted(sheet.name);
    if (parts->book.sheets.size() > 1 && options.sheet.empty())
      format += fmt::format(" of {} (see --sheet)", parts->book.sheets.size());
    table.separator = ',';
    std::unique_ptr<Reader> reader = MakeTableReader(lines, table, expected, std::move(format));
    reader->Keep(parts);
    return reader;
  }
  if (options.sheet.empty()) throw Failure("there are no rows");
  throw Failure("--sheet: there is no sheet {}; give {}", Quoted(options.sheet),
                absl::StrJoin(names, " or "));
}

}  // namespace lowdim::cli
