#include "client/cli/input/table/record_builder.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/model_columns.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

using tables::Content;

std::string CheckedUtf8(const std::string& cell) {
  if (!IsUtf8(cell)) throw Failure("{} {}", Quoted(cell), kNotUtf8);
  return cell;
}

Content ContentOf(const ColumnSample& sample) {
  return sample.form == ColumnForm::kNumbers ? Content::kNumbers : tables::ContentOf(sample.cells);
}

// A model has said that these are numbers, so a word among them is refused and not judged.
Content NumbersIn(const ColumnSample& sample) {
  const bool has_booleans = std::ranges::any_of(
      sample.cells, [](std::string_view cell) { return tables::ParseBoolean(cell).has_value(); });
  return has_booleans && ContentOf(sample) == Content::kBooleans ? Content::kBooleans
                                                                 : Content::kNumbers;
}

}  // namespace

RecordBuilder::RecordBuilder(TableLayout layout, std::span<const ColumnSample> samples,
                             const TableOptions& options, const ExpectedInput& expected,
                             bool has_own_input)
    : layout_(std::move(layout)),
      is_for_fit_(expected.kind == v1::INPUT_KIND_UNSPECIFIED),
      numbers_(options.decimal_mark, layout_.separator, layout_.has_typed_numbers),
      roles_(AssignRoles(layout_, samples, options, expected, has_own_input)),
      value_of_(roles_.size()),
      row_numbers_(roles_.size()) {
  if (std::ranges::any_of(roles_, IsOfInput)) {
    if (is_for_fit_) {
      ChooseForFit(samples, options);
    } else if (expected.table.empty()) {
      ChooseForVectors(samples, options, expected);
    } else {
      ChooseForTable(samples, options, expected);
    }
  }
  CheckNamesDiffer(layout_.names, roles_, [](Role role) { return role == Role::kMetadata; });
  for (ValueColumn& column : values_) {
    value_of_[column.col()] = &column;
    if (column.holds_numbers()) number_columns_.push_back(column.col());
  }
  LearnFrom(samples, options);
}

std::string RecordBuilder::NameOf(size_t col) const {
  const bool has_name = !layout_.names.empty() && !layout_.names[col].empty();
  return has_name ? layout_.names[col] : NameOfUnnamed(col);
}

void RecordBuilder::ChooseForFit(std::span<const ColumnSample> samples,
                                 const TableOptions& options) {
  CheckNamesDiffer(layout_.names, roles_, IsOfInput);
  std::vector<Content> contents(roles_.size());
  for (size_t col = 0; col < roles_.size(); ++col) {
    if (!IsOfInput(roles_[col])) continue;
    Content& content = contents[col];
    content = ContentOf(samples[col]);
    if (roles_[col] == Role::kValue && samples[col].is_categorical && content == Content::kNumbers)
      roles_[col] = Role::kCategory;
    if (roles_[col] == Role::kCategory) content = Content::kWords;
    if (roles_[col] == Role::kFeature && content == Content::kNothing) content = Content::kNumbers;
    if (roles_[col] == Role::kValue && content == Content::kWords &&
        EqualsIgnoringCase(NameOf(col), "text")) {
      throw Failure(
          "it has a column named {}; pass it to --text-column for a model of texts, or else to "
          "--metadata-columns or --feature-columns",
          Quoted(NameOf(col)));
    }
    if (content == Content::kDates && options.date_order == DateOrder::kNone) {
      roles_[col] = Role::kMetadata;
      continue;
    }
    sends_rows_ = sends_rows_ || HasGaps(samples[col]) ||
                  (content != Content::kNumbers && content != Content::kBooleans);
  }
  if (!sends_rows_) SetCountersAside(layout_.names, samples, 1, roles_);
  for (size_t col = 0; col < roles_.size(); ++col) {
    if (!IsOfInput(roles_[col])) continue;
    const std::string name = sends_rows_ ? CheckedUtf8(NameOf(col)) : NameOf(col);
    // A counter goes as its text, which keeps the zeros of 007.
    if (sends_rows_ && roles_[col] == Role::kValue && samples[col].form == ColumnForm::kTexts &&
        CountsRows(col, layout_.names, samples[col])) {
      contents[col] = Content::kWords;
    }
    values_.emplace_back(col, name, contents[col], samples[col], options.date_order);
    if (sends_rows_ && roles_[col] == Role::kFeature) feature_columns_.push_back(name);
    if (roles_[col] == Role::kCategory) category_columns_.push_back(name);
  }
  if (values_.empty()) throw Failure("no column is left for the vectors");
}

void RecordBuilder::ChooseForVectors(std::span<const ColumnSample> samples,
                                     const TableOptions& options, const ExpectedInput& expected) {
  SetCountersAside(layout_.names, samples, std::max<size_t>(1, expected.columns), roles_);
  const std::vector<std::string> none;
  for (const size_t col : ChooseValueColumns(
           layout_.names, options.by_position ? none : expected.column_names, roles_)) {
    values_.emplace_back(col, NameOf(col), NumbersIn(samples[col]), samples[col], std::nullopt);
  }
}

void RecordBuilder::ChooseForTable(std::span<const ColumnSample> samples,
                                   const TableOptions& options, const ExpectedInput& expected) {
  sends_rows_ = true;
  const std::vector<std::string> none;
  for (const auto& [col, column] :
       MatchTable(options.by_position ? none : layout_.names, expected, roles_)) {
    Content content = Content::kWords;
    if (column->type() == v1::COLUMN_TYPE_DATES) content = Content::kDates;
    if (column->type() == v1::COLUMN_TYPE_NUMBERS) content = NumbersIn(samples[col]);
    // What was empty in the fit has no type yet.
    if (column->type() == v1::COLUMN_TYPE_EMPTY && ContentOf(samples[col]) == Content::kNumbers)
      content = Content::kNumbers;
    values_.emplace_back(col, column->name(), content, samples[col], options.date_order);
  }
}

// Settles the decimal mark, and then the type of each column of metadata.
void RecordBuilder::LearnFrom(std::span<const ColumnSample> samples, const TableOptions& options) {
  std::deque<std::string> amounts;
  std::vector<std::string_view> numerals;
  for (size_t col = 0; col < roles_.size(); ++col) {
    const std::vector<std::string_view>& cells = samples[col].cells;
    // A version number among words says nothing of the decimal mark.
    if (!holds_numbers(col) &&
        (roles_[col] != Role::kMetadata || std::ranges::count(cells, CellKind::kWord, KindOf) > 0))
      continue;
    for (const std::string_view cell : cells) {
      if (cell.find_first_of(".,") == cell.npos || cell.find(':') != cell.npos) continue;
      numerals.push_back(IsNumber(cell) ? cell
                                        : amounts.emplace_back(tables::QuantityIn(cell).numeral));
    }
  }
  numbers_.Learn(numerals);
  for (size_t col = 0; col < roles_.size(); ++col) {
    if (roles_[col] != Role::kMetadata && roles_[col] != Role::kCounter) continue;
    if (layout_.names.empty() || layout_.names[col].empty()) continue;
    metadata_.try_emplace(col, CheckedUtf8(layout_.names[col]), samples[col], numbers_,
                          options.date_order);
  }
}

void RecordBuilder::ReadCell(size_t col, const std::string& cell, const std::string& verbatim,
                             v1::Record& record) {
  try {
    Read(col, cell, verbatim, record);
  } catch (const Failure& failure) {
    throw Failure("{}: {}", DescribeColumn(col), failure.what());
  }
}

void RecordBuilder::Read(size_t col, const std::string& cell, const std::string& verbatim,
                         v1::Record& record) {
  switch (roles_[col]) {
    case Role::kValue:
    case Role::kFeature:
    case Role::kCategory:
      if (holds_numbers(col)) {
        row_numbers_[col] = value_of_[col]->NumberIn(cell, numbers_);
      } else {
        value_of_[col]->Store(cell, record);
      }
      break;
    case Role::kText:
      record.set_text(CheckedUtf8(verbatim));
      break;
    case Role::kLabel:
      record.set_label(CheckedUtf8(cell));
      break;
    case Role::kId:
      if (cell.empty()) throw Failure("the ID is missing");
      record.set_id(CheckedUtf8(verbatim));
      break;
    case Role::kMetadata:
    case Role::kCounter:
      if (metadata_.contains(col)) metadata_.at(col).Store(CheckedUtf8(verbatim), record);
      break;
    case Role::kBlank:
      if (cell.empty()) break;
      throw Failure("{} stands in a column that is empty above", Quoted(cell));
    case Role::kUnnamed:
      if (cell.empty()) break;
      throw Failure("it has no name in the header; name it, or leave it out with --ignore-columns");
    case Role::kVector:
    case Role::kIgnored:
      break;
  }
}

InputColumns RecordBuilder::Columns() const {
  InputColumns columns{.are_rows = sends_rows_,
                       .may_have_gaps = true,
                       .features = feature_columns_,
                       .categories = category_columns_};
  for (size_t col = 0; col < layout_.names.size(); ++col) {
    if (roles_[col] == Role::kLabel && IsUtf8(name(col))) columns.label = name(col);
    if (roles_[col] == Role::kId && IsUtf8(name(col))) columns.id = name(col);
  }
  const bool has_names = !layout_.names.empty() && std::ranges::all_of(layout_.names, IsUtf8);
  for (const ValueColumn& column : values_) {
    if (sends_rows_ || has_names)
      columns.names.push_back(sends_rows_ ? column.name() : layout_.names[column.col()]);
    if (sends_rows_ && column.holds_numbers()) columns.of_numbers.push_back(column.name());
  }
  return columns;
}

std::string RecordBuilder::Describe() const {
  static const std::map<Role, std::string_view> contents = {
      {Role::kLabel, "labels"},
      {Role::kId, "IDs"},
      {Role::kText, "texts"},
      {Role::kVector, "vectors"},
      {Role::kCounter, "a row counter, which is no feature,"}};
  std::string text;
  for (size_t col = 0; col < roles_.size(); ++col) {
    if (contents.contains(roles_[col]))
      text += fmt::format(", {} in {}", contents.at(roles_[col]), DescribeColumn(col));
  }
  // The report of a fit on rows lists the columns, and that of plain vectors does not.
  constexpr size_t kMostListed = 12;
  const bool lists_values =
      is_for_fit_ && !sends_rows_ && !layout_.names.empty() && values_.size() <= kMostListed;
  for (size_t i = 0; lists_values && i < values_.size(); ++i)
    text += (i == 0 ? ", features " : " ") + Quoted(values_[i].name());
  if (const size_t ignored = std::ranges::count(roles_, Role::kIgnored); ignored > 0)
    text += fmt::format(", ignored {}", Counted(ignored, "column"));
  if (!sends_rows_ && !std::ranges::is_sorted(number_columns_))
    text += ", columns put in the model's order";
  for (const char* lead = ", metadata "; const auto& [col, column] : metadata_)
    text += std::exchange(lead, ", ") + column.Describe();
  return text;
}

std::string RecordBuilder::DescribeColumn(size_t col) const {
  if (layout_.names.empty() || layout_.names[col].empty()) return NameOfUnnamed(col);
  return fmt::format("column {} ({})", col + 1, Quoted(layout_.names[col]));
}

}  // namespace lowdim::cli
