#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/reader.h"
#include "client/cli/input/table/record_builder.h"
#include "client/cli/input/table/table_layout.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// Notices when the last row is the sum of all the rows above it, as spreadsheets often end.
class TotalsDetector {
 public:
  void Add(std::vector<float> row) {
    sums_.resize(row.size());
    for (size_t col = 0; col < last_.size(); ++col)
      sums_[col] += std::isnan(last_[col]) ? 0 : last_[col];
    last_ = std::move(row);
    ++rows_;
  }

  // A match in fewer than `fewest_columns` could be chance. A column may have no total.
  bool LastRowIsTotal(size_t fewest_columns) const {
    constexpr double kRounding = 1e-3;
    size_t telling_columns = 0;
    for (size_t col = 0; col < last_.size(); ++col) {
      if (std::isnan(last_[col])) continue;
      if (std::abs(last_[col] - sums_[col]) > kRounding * std::abs(sums_[col])) return false;
      if (sums_[col] != 0) ++telling_columns;
    }
    return rows_ > 4 && telling_columns >= fewest_columns;
  }

 private:
  size_t rows_ = 0;
  std::vector<double> sums_;  // The sums leave out the last row.
  std::vector<float> last_;
};

bool NamesASummary(const std::string& cell) {
  return tables::IsAnyOf(cell.substr(0, cell.find(':')),
                         {"total", "totals", "grand total", "sum", "average", "mean"});
}

TableLayout LayoutOf(std::span<const Line> head, TableOptions options,
                     const ExpectedInput& expected, bool has_typed_numbers) {
  if (std::ranges::none_of(expected.column_names, IsNumber))
    options.model_columns = expected.column_names;
  TableLayout layout = FindTableLayout(head, options);
  layout.has_typed_numbers = has_typed_numbers;
  return layout;
}

// Infers the layout from the first lines, and holds every later row to it.
class TableReader final : public Reader {
 public:
  TableReader(LineSource& lines, std::span<const Line> head, const TableOptions& options,
              const ExpectedInput& expected, std::string format)
      : format_(std::move(format)),
        of_texts_(!options.text_column.empty()),
        is_query_(expected.is_query),
        layout_(LayoutOf(head, options, expected, !format_.empty())),
        rows_(lines, head, layout_.separator, layout_.first_data_line,
              of_texts_ && layout_.separator == '\t' ? layout_.columns.size() : 0),
        builder_(layout_, SampleColumns(), options, expected),
        sends_rows_(builder_.Columns().are_rows) {}

  bool Next(DenseValues& values, v1::Record& record) override {
    while (std::optional<TableRow> row = rows_.Next()) {
      if (IsData(*row)) {
        ReadRow(*row, values, record);
        last_row_ = *std::move(row);
        return true;
      }
      ++comments_;
    }
    CheckLastRow();
    return false;
  }

  InputColumns Columns() const override { return builder_.Columns(); }

  bool has_typed_labels() const override { return false; }

  std::string Describe() const override {
    static const std::map<char, std::string_view> separators = {
        {',', "comma"}, {';', "semicolon"}, {'\t', "tab"}, {'|', "bar"}, {' ', "space"}};
    std::string text =
        format_.empty() ? fmt::format("{}-separated", separators.at(layout_.separator)) : format_;
    if (builder_.has_decimal_commas()) text += ", decimal commas";
    if (layout_.titles > 0)
      text += fmt::format(", skipped {}", Counted(layout_.titles, "title line"));
    text += layout_.header_line == 0 ? ", no header"
                                     : fmt::format(", header on line {}", layout_.header_line);
    text += builder_.Describe();
    if (comments_ > 0) text += fmt::format(", skipped {}", Counted(comments_, "comment"));
    return text;
  }

 private:
  // A text may begin with '#', so only other tables have comments.
  bool IsData(const TableRow& row) const { return of_texts_ || !IsComment(row, layout_.columns); }

  // The views last until the first row is read.
  std::vector<ColumnSample> SampleColumns() {
    if (layout_.columns.empty()) {
      if (!rows_.Next()) throw Failure("there are no rows");
      throw Failure(
          "there are no rows of numbers, and no columns of words; for texts, pass --text-column or "
          "--lines");
    }
    std::vector<ColumnSample> samples(layout_.columns.size());
    const size_t rows = std::max(layout_.sample_rows, tables::RowsOfHead(samples.size()));
    for (const TableRow& row : rows_.Peek(rows)) {
      for (size_t col = 0; col < std::min(row.cells.size(), samples.size()) && IsData(row); ++col)
        samples[col].cells.emplace_back(row.cells[col]);
    }
    return samples;
  }

  void ReadRow(const TableRow& row, DenseValues& values, v1::Record& record) {
    CheckShape(row);
    for (size_t col = 0; col < layout_.columns.size(); ++col) {
      try {
        builder_.ReadCell(col, row.cells[col], row.Verbatim(col), record);
      } catch (const Failure& failure) {
        throw Failure("line {}, {}{}", row.line, failure.what(), AdviceForCell(row, col));
      }
    }
    std::vector<float> rounded;
    for (const size_t col : builder_.number_columns()) {
      values.Append(builder_.number(col));
      rounded.push_back(static_cast<float>(builder_.number(col)));
    }
    totals_.Add(of_texts_ ? MetadataNumbers(record) : std::move(rounded));
    last_row_has_text_ = !record.text().empty();
  }

  // A value that is missing, or is no number, counts as zero.
  std::vector<float> MetadataNumbers(const v1::Record& record) const {
    std::vector<float> numbers;
    for (const std::string& name : layout_.names) {
      double number = 0;
      if (const auto at = record.metadata().find(name); at != record.metadata().end())
        number = at->second.double_value() + static_cast<double>(at->second.int_value());
      numbers.push_back(static_cast<float>(number));
    }
    return numbers;
  }

  void CheckShape(const TableRow& row) const {
    const size_t width = layout_.columns.size();
    if ((of_texts_ || sends_rows_) && row.has_loose_quotes) {
      throw Failure(
          "line {} opens a quote that does not close where a cell ends; put the whole "
          "cell in quotes, and double those inside it",
          row.line);
    }
    // Files that were joined bring their headers along, and in columns of words those would pass.
    if (sends_rows_ && row.cells == layout_.names)
      throw Failure("line {} repeats the header; remove it", row.line);
    if (row.HasWidth(width)) return;
    const size_t size = row.cells.size() < width ? row.cells.size() : row.FilledSize();
    throw Failure("line {}, column {}: the row has {}, and the others have {}{}", row.line,
                  std::min(size, width) + 1, Counted(size, "column"), width, AdviceForRow(row));
  }

  // Since a row may have gaps, a footer that a spreadsheet has padded would pass for one.
  void CheckLastRow() const {
    if (last_row_.cells.empty() || last_row_has_text_) return;
    const auto first = std::ranges::find_if(last_row_.cells,
                                            [](const std::string& cell) { return !cell.empty(); });
    const size_t blanks = std::ranges::count(last_row_.cells, "");
    const bool is_summary = NamesASummary(*first);
    if (totals_.LastRowIsTotal(of_texts_ || is_summary ? 1 : 2) ||
        (!of_texts_ && is_summary && blanks > 0)) {
      throw Failure("line {} holds the totals of the rows above it; remove it", last_row_.line);
    }
    // A query may well ask about one category alone.
    const size_t col = first - last_row_.cells.begin();
    if (is_query_ && IsOfInput(builder_.role(col))) return;
    if (!of_texts_ && blanks > 1 && blanks + 1 == last_row_.cells.size() &&
        first->find_first_of(" :") != std::string::npos) {
      throw Failure("line {} holds only {}; if that is a note, remove it or begin it with #",
                    last_row_.line, Quoted(*first));
    }
  }

  std::string AdviceForRow(const TableRow& row) const {
    if (of_texts_) return "; a text that holds the separator must be in quotes";
    const auto words = std::ranges::count(row.cells, CellKind::kWord, KindOf);
    if (words == 0 || CountNumbers(row) > 0) return "";
    return "; if the line holds units or a note, remove it or begin it with #";
  }

  std::string AdviceForCell(const TableRow& row, size_t col) const {
    if (!builder_.holds_numbers(col)) return "";
    if (layout_.columns[col] != ColumnKind::kText) return AdviceForRow(row);
    return "; name a column of text with --label-column, --id-column, --text-column, "
           "--category-columns, --metadata-columns or --ignore-columns";
  }

  std::string format_;
  bool of_texts_;
  bool is_query_;
  TableLayout layout_;
  RowSource rows_;
  RecordBuilder builder_;
  bool sends_rows_;
  TotalsDetector totals_;
  TableRow last_row_;
  bool last_row_has_text_ = false;
  size_t comments_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeTableReader(LineSource& lines, const TableOptions& options,
                                        const ExpectedInput& expected, std::string format) {
  return std::make_unique<TableReader>(lines, ReadHead(lines), options, expected,
                                       std::move(format));
}

}  // namespace lowdim::cli
