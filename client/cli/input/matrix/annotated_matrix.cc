#include "client/cli/input/matrix/annotated_matrix.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/record_builder.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr size_t kNotInModel = SIZE_MAX;

// Returns the model's place for each column, or nothing if they keep their places. Files of cells
// seldom have the same genes, and in a sparse vector one that is missing is simply 0.
std::vector<size_t> PlacesInModel(const std::vector<std::string>& names,
                                  const ExpectedInput& expected) {
  const std::vector<std::string>& wanted = expected.column_names;
  if (names.empty() || wanted.empty() || names == wanted) return {};
  std::multimap<std::string_view, size_t> unused;
  for (size_t place = 0; place < wanted.size(); ++place) unused.emplace(wanted[place], place);
  std::vector<size_t> places;
  for (const std::string& name : names) {
    const auto found = unused.lower_bound(name);
    const bool is_known = found != unused.end() && found->first == name;
    places.push_back(is_known ? found->second : kNotInModel);
    if (is_known) unused.erase(found);
  }
  if (unused.size() <= (expected.kind == v1::INPUT_KIND_SPARSE ? wanted.size() / 2 : 0))
    return places;
  throw Failure(
      "it lacks {} of the model's {}, such as {}; if they stand in the model's order, pass "
      "--by-position",
      unused.size(), Counted(wanted.size(), "column"), Quoted(unused.begin()->first));
}

RecordBuilder BuilderFor(const AnnotatedMatrix& file, const InputOptions& options,
                         const ExpectedInput& expected) {
  TableLayout layout{.separator = ',', .has_row_names = !file.row_names.empty()};
  TableOptions table = options.table;
  std::deque<std::string> texts;
  std::vector<ColumnSample> samples;
  for (const Annotation& one : file.annotations) {
    layout.names.push_back(one.name);
    layout.columns.push_back(ColumnKind::kText);
    ColumnSample& sample = samples.emplace_back();
    for (size_t row = 0; row < std::min(file.rows, tables::RowsOfHead(file.annotations.size()));
         ++row) {
      sample.cells.emplace_back(texts.emplace_back(one.cell(row)));
    }
    if (table.label_column.empty() && options.labels_path.empty() && !file.is_of_cells &&
        tables::IsAnyOf(one.name, {"y", "labels", "target"})) {
      table.label_column = one.name;
    }
  }
  return {std::move(layout), samples, table, expected, true};
}

class AnnotatedReader final : public Reader {
 public:
  AnnotatedReader(AnnotatedMatrix file, const InputOptions& options, const ExpectedInput& expected)
      : file_(std::move(file)),
        builder_(BuilderFor(file_, options, expected)),
        model_size_(expected.column_names.size()) {
    if (!options.table.by_position) places_ = PlacesInModel(file_.column_names, expected);
    has_row_ = ReadAhead();
    are_counts_ = file_.is_of_cells && has_row_ && RowHoldsCounts();
  }

  bool Next(DenseValues& values, v1::Record& record) override {
    if (!has_row_) return false;
    record = std::move(ahead_);
    record.has_sparse() ? Rearrange(*record.mutable_sparse()) : AppendDense(values);
    if (!file_.row_names.empty()) record.set_id(file_.row_names[row_]);
    for (size_t col = 0; col < file_.annotations.size(); ++col) {
      if (builder_.role(col) == Role::kIgnored) continue;
      const std::string cell = file_.annotations[col].cell(row_);
      try {
        builder_.ReadCell(col, std::string(absl::StripAsciiWhitespace(cell)), cell, record);
      } catch (const Failure& failure) {
        throw Failure("row {} (counting from 0), {}", row_, failure.what());
      }
    }
    has_row_ = ReadAhead() && ++row_ < file_.rows;  // The last read checks the end of the file.
    return true;
  }

  InputColumns Columns() const override {
    const InputColumns beside = builder_.Columns();
    return {.names = file_.column_names,
            .are_counts = are_counts_,
            .label = beside.label,
            .id = beside.id};
  }

  std::string Describe() const override {
    std::string text = file_.format + builder_.Describe();
    if (places_.empty()) return text;
    return text + fmt::format(", matched {} of the model's {} by name",
                              places_.size() - std::ranges::count(places_, kNotInModel),
                              Counted(model_size_, "column"));
  }

  std::optional<double> fraction_read() const override {
    return static_cast<double>(row_) / std::max<double>(1, file_.rows);
  }

 private:
  bool ReadAhead() {
    dense_.Clear();
    ahead_.Clear();
    return file_.matrix->Next(dense_, ahead_);
  }

  bool RowHoldsCounts() const {
    std::vector<double> row(ahead_.sparse().values().begin(), ahead_.sparse().values().end());
    for (size_t col = 0; col < dense_.size(); ++col) row.push_back(dense_[col]);
    return std::ranges::any_of(row, [](double one) { return one > 0; }) &&
           std::ranges::all_of(row, [](double one) { return one >= 0 && one == std::floor(one); });
  }

  void Rearrange(v1::SparseVector& vector) const {
    if (places_.empty()) return;
    const v1::SparseVector given = std::exchange(vector, {});
    vector.set_size(model_size_);
    for (int i = 0; i < given.indices_size(); ++i) {
      if (places_[given.indices(i)] == kNotInModel) continue;
      vector.add_indices(places_[given.indices(i)]);
      vector.add_values(given.values(i));
    }
  }

  void AppendDense(DenseValues& values) const {
    if (places_.empty()) return values.Append(dense_);
    std::vector<double> row(model_size_);
    for (size_t col = 0; col < places_.size(); ++col) {
      if (places_[col] != kNotInModel) row[places_[col]] = dense_[col];
    }
    for (const double value : row) values.Append(value);
  }

  AnnotatedMatrix file_;
  RecordBuilder builder_;
  size_t model_size_;
  std::vector<size_t> places_;
  // One row is read ahead, since the first tells whether the values are counts.
  DenseValues dense_;
  v1::Record ahead_;
  bool has_row_ = false;
  bool are_counts_ = false;
  size_t row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeAnnotatedReader(AnnotatedMatrix matrix, const InputOptions& options,
                                            const ExpectedInput& expected) {
  for (const auto& [names, count] : {std::pair(&matrix.row_names, matrix.rows),
                                     std::pair(&matrix.column_names, matrix.columns)}) {
    if (!names->empty() && names->size() != count) {
      throw Failure("the matrix is {} x {}, which does not fit the {} of its rows or columns",
                    matrix.rows, matrix.columns, Counted(names->size(), "name"));
    }
    if (!std::ranges::all_of(*names, IsUtf8))
      throw Failure("a name of a row or a column is not UTF-8");
  }
  return std::make_unique<AnnotatedReader>(std::move(matrix), options, expected);
}

std::string ChooseArray(const std::vector<std::string>& matrices, const InputOptions& options) {
  std::string wanted = options.array.empty() ? "X" : options.array;
  if (std::ranges::count(matrices, wanted) > 0) return wanted;
  if (matrices.empty()) throw Failure("it holds no matrix of numbers");
  if (options.array.empty() && matrices.size() == 1) return matrices[0];
  constexpr size_t kNamesShown = 12;
  std::string names;
  for (size_t i = 0; i < std::min(matrices.size(), kNamesShown); ++i)
    names += (i == 0 ? "" : ", ") + Quoted(matrices[i]);
  throw Failure("{}; pass --array with one of {}",
                options.array.empty() ? "it holds several matrices"
                                      : "it has no matrix " + Quoted(options.array),
                names);
}

}  // namespace lowdim::cli
