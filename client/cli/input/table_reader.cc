#include "client/cli/input/table_reader.h"

#include <algorithm>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/numbers.h"
#include "client/cli/input/table_columns.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

std::vector<Line> ReadHead(ByteStream& stream) {
  constexpr size_t kEnoughLines = 1000;
  constexpr size_t kFewestLines = 30;  // However long they are.
  constexpr size_t kEnoughBytes = 256 << 10;
  std::vector<Line> head;
  size_t filled = 0;
  size_t bytes = 0;
  Line line;
  while (filled < kEnoughLines && (filled < kFewestLines || bytes < kEnoughBytes) &&
         stream.ReadLine(line)) {
    if (line.text.find_first_not_of(" \t,;") != std::string::npos) ++filled;
    bytes += line.text.size();
    head.push_back(line);
  }
  return head;
}

std::string_view SeparatorName(char separator) {
  switch (separator) {
    case ',':
      return "comma";
    case ';':
      return "semicolon";
    case '\t':
      return "tab";
    case '|':
      return "bar";
    default:
      return "space";
  }
}

class TableReader final : public Reader {
 public:
  TableReader(ByteStream& stream, const TableOptions& options)
      : stream_(stream),
        head_(ReadHead(stream)),
        separator_(options.separator ? *options.separator : FindSeparator(head_)),
        splitter_(separator_),
        numbers_(options.decimal_mark, separator_) {
    const std::vector<TextRow> rows = SplitLines(head_, separator_);
    if (rows.empty() && NextRow() == nullptr) return;
    columns_ = FindColumns(rows);
    if (std::ranges::none_of(columns_, IsNumeric)) {
      throw Failure(
          "there are no rows of numbers; the file must be a table, .npy, .fvecs, IDX or JSON "
          "Lines");
    }
    start_ = FindStart(rows, columns_, separator_, options);
    roles_ = AssignRoles(columns_, start_, options);
    LearnDecimalMark(std::span(rows).subspan(start_.rows_before_data()));
    for (size_t i = 0; i < start_.rows_before_data(); ++i) NextRow();
  }

  bool Next(std::vector<float>& values, v1::Record& record) override {
    const TextRow* row = NextRow();
    while (row != nullptr && IsCommentAmongData(*row)) row = NextRow();
    if (row == nullptr) return false;
    if (!HasWidth(*row, roles_.size())) {
      const size_t size = row->cells.size() < roles_.size() ? row->cells.size() : row->FilledSize();
      throw Failure("line {}, column {}: the row has {}, and the others have {}", row->line,
                    std::min(size, roles_.size()) + 1, Counted(size, "column"), roles_.size());
    }
    for (size_t col = 0; col < roles_.size(); ++col) {
      try {
        ReadCell(row->cells[col], roles_[col], values, record);
      } catch (const Failure& failure) {
        throw Failure("line {}, column {}{}: {}{}", row->line, col + 1, NameOf(col), failure.what(),
                      AdviceFor(col));
      }
    }
    return true;
  }

  std::string Describe() const override {
    std::string text = fmt::format("{}-separated", SeparatorName(separator_));
    if (numbers_.has_decimal_commas()) text += ", decimal commas";
    if (start_.titles > 0)
      text += fmt::format(", skipped {}", Counted(start_.titles, "title line"));
    text += start_.header_line == 0 ? ", no header"
                                    : fmt::format(", header on line {}", start_.header_line);
    for (size_t col = 0; col < roles_.size(); ++col) {
      if (roles_[col] != Role::kLabel && roles_[col] != Role::kId) continue;
      text += fmt::format(", {} in column {}{}", roles_[col] == Role::kId ? "IDs" : "labels",
                          col + 1, NameOf(col));
    }
    if (const size_t ignored = std::ranges::count(roles_, Role::kIgnored); ignored > 0) {
      text += fmt::format(", ignored {}", Counted(ignored, "column"));
    }
    return text;
  }

 private:
  const TextRow* NextRow() {
    while (true) {
      if (head_lines_used_ < head_.size()) {
        line_ = std::move(head_[head_lines_used_++]);
      } else if (!stream_.ReadLine(line_)) {
        splitter_.Finish();
        return nullptr;
      }
      if (const TextRow* row = splitter_.Split(line_)) return row;
    }
  }

  // A spreadsheet's error values, such as #N/A, begin with '#' as well, and must be refused.
  bool IsCommentAmongData(const TextRow& row) const {
    if (!IsComment(row)) return false;
    if (row.FilledSize() != roles_.size() && 2 * CountNumbers(row) < row.FilledSize() &&
        roles_.size() > 1)
      return true;
    return (row.cells[0] == "#" || row.cells[0].starts_with("# ")) &&
           (roles_[0] == Role::kValue || !HasWidth(row, roles_.size()));
  }

  void LearnDecimalMark(std::span<const TextRow> rows) {
    std::vector<std::string_view> cells;
    for (const TextRow& row : rows) {
      for (size_t col = 0; col < std::min(row.cells.size(), roles_.size()); ++col) {
        if (roles_[col] == Role::kValue) cells.emplace_back(row.cells[col]);
      }
    }
    numbers_.Learn(cells);
  }

  void ReadCell(const std::string& cell, Role role, std::vector<float>& values,
                v1::Record& record) {
    if (role == Role::kValue) {
      values.push_back(numbers_.Read(cell));
    } else if (role == Role::kBlank && !cell.empty()) {
      throw Failure("{} stands in a column that is empty above", Quoted(cell));
    } else if (role == Role::kId && cell.empty()) {
      throw Failure("the ID is missing");
    } else if (role == Role::kId || role == Role::kLabel) {
      if (!IsUtf8(cell)) throw Failure("{} is not UTF-8; save the file as UTF-8", Quoted(cell));
      *(role == Role::kId ? record.mutable_id() : record.mutable_label()) = cell;
    }
  }

  std::string NameOf(size_t col) const {
    if (start_.names.empty() || start_.names[col].empty()) return "";
    return fmt::format(" ({})", Quoted(start_.names[col]));
  }

  std::string AdviceFor(size_t col) const {
    if (roles_[col] != Role::kValue || columns_[col] != ColumnKind::kText) return "";
    return "; name a column of text with --label-column, --id-column or --ignore-columns";
  }

  ByteStream& stream_;
  std::vector<Line> head_;
  size_t head_lines_used_ = 0;
  Line line_;
  char separator_;
  RowSplitter splitter_;
  NumberReader numbers_;
  std::vector<ColumnKind> columns_;
  TableStart start_;
  std::vector<Role> roles_;
};

}  // namespace

std::unique_ptr<Reader> MakeTableReader(ByteStream& stream, const TableOptions& options) {
  return std::make_unique<TableReader>(stream, options);
}

}  // namespace lowdim::cli
