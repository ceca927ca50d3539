#include "client/cli/input/input.h"

#include <algorithm>
#include <array>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/text.h"
#include "lowdim/v1/service.pb.h"

namespace lowdim::cli {
namespace {

constexpr size_t kBatchBytes = 8 << 20;

std::string NameOf(const std::string& path) {
  if (path.empty()) return "--text";
  return path == "-" ? "standard input" : Printable(path);
}

// This list is shorter than that of missing numbers, and letter case counts, because "None", "-"
// and "Na" are names of classes.
bool MeansNoLabel(std::string_view label) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"?", "#N/A", "<NA>", "N/A", "n/a", "NA", "NaN", "nan", "NULL"});
  return std::ranges::count(kWords, label) > 0;
}

v1::InputKind InputKindOf(const v1::Record& record) {
  if (record.has_text()) return v1::INPUT_KIND_TEXT;
  if (record.has_image()) return v1::INPUT_KIND_IMAGE;
  return record.has_sparse() ? v1::INPUT_KIND_SPARSE : v1::INPUT_KIND_VECTOR;
}

}  // namespace

client::Batch InputBatch::all() const {
  client::Rows rows = values.AsRows(columns);
  rows.gaps = shape->may_have_gaps;
  rows.names = shape->of_numbers;
  return {rows, records};
}

client::Batch InputBatch::inputs() const {
  return columns == 0 || shape->are_rows ? all() : client::Batch{all().rows};
}

client::Batch InputBatch::AsDocumentsOf(const v1::Model& model) const {
  client::Batch batch = all();
  if (model.input_kind() == v1::INPUT_KIND_UNSPECIFIED && !shape->are_rows && batch.is_packed())
    batch.rows.names = shape->names;
  return batch;
}

std::string InputBatch::IdOf(size_t index) const {
  return records[index].id().empty() ? std::to_string(first_row + index) : records[index].id();
}

Input::Input(InputOptions options, const ExpectedInput& expected, const Open& open)
    : options_(std::move(options)),
      name_(options_.is_named ? NameOf(options_.path) : "the body"),
      labels_name_(NameOf(options_.labels_path)) {
  reader_ = WithErrorPrefix(name_, [&] { return open(options_, expected, stream_); });
  columns_ = reader_->Columns();
  if (options_.labels_path.empty()) return;
  labels_ = WithErrorPrefix(labels_name_, [&] {
    return std::make_unique<LabelFile>(options_.labels_path, options_.encoding);
  });
}

bool Input::Read(size_t max_rows, InputBatch& batch) {
  batch.first_row = rows_;
  batch.values.Clear();
  batch.records.clear();
  for (size_t bytes = 0;
       batch.records.size() < max_rows && bytes < kBatchBytes && ReadRow(batch);) {
    bytes += size_ * sizeof(float) + batch.records.back().ByteSizeLong();
  }
  if (rows_ == 0) throw Failure("{}: there are no rows", name_);
  batch.columns = size_;
  batch.shape = &columns_;
  if (columns_.may_have_gaps) gaps_ += batch.values.CountGaps();
  return !batch.records.empty();
}

bool Input::ReadRow(InputBatch& batch) {
  v1::Record record;
  const bool found = WithErrorPrefix(name_, [&] { return reader_->Next(batch.values, record); });
  if (labels_ != nullptr) ApplyLabel(*labels_, found ? &record : nullptr);
  if (!found) return false;
  if (record.has_text()) CompleteText(batch.values, record);
  if (rows_++ == 0) {
    size_ = batch.values.size();
    kind_ = columns_.are_rows ? v1::INPUT_KIND_TABLE : InputKindOf(record);
  }
  if ((labels_ != nullptr || !reader_->has_typed_labels()) && MeansNoLabel(record.label()))
    word_for_no_label_ = std::exchange(*record.mutable_label(), "");
  if (!record.label().empty()) ++labelled_;
  batch.records.push_back(std::move(record));
  return true;
}

// Only some texts of a query may have a vector, so each goes in its own record.
void Input::CompleteText(DenseValues& values, v1::Record& record) const {
  for (size_t col = 0; col < values.size(); ++col)
    record.add_vector(static_cast<float>(values[col]));
  values.Clear();
  if (options_.markup) record.set_markup(*options_.markup);
}

// `record` is null at the end of the rows, where the labels must end too.
void Input::ApplyLabel(LabelFile& labels, v1::Record* record) {
  WithErrorPrefix(labels_name_, [&] {
    const std::optional<std::string> label = labels.Next();
    if (record != nullptr) {
      if (!label)
        throw Failure("it has {}, and the input has more rows", Counted(labels.count(), "label"));
      record->set_label(*label);
    } else if (label) {
      while (labels.Next()) {
      }
      throw Failure(
          "it has {} for {}{}", Counted(labels.count(), "label"), Counted(rows_, "row"),
          labels.count() == rows_ + 1 ? "; if the first line is a header, remove it" : "");
    }
  });
}

std::string Input::Summary() const {
  std::string labels = "no labels";
  if (labelled_ > 0)
    labels = labelled_ == rows_ ? "all labelled" : fmt::format("{} labelled", labelled_);
  if (!word_for_no_label_.empty())
    labels += fmt::format(", as {} means no label", Quoted(word_for_no_label_));
  const std::string amount =
      kind_ == v1::INPUT_KIND_VECTOR || kind_ == v1::INPUT_KIND_TABLE
          ? fmt::format("{} of {}", Counted(rows_, "row"),
                        Counted(columns_.are_rows ? columns_.names.size() : size_, "column"))
          : Counted(rows_, NounFor(kind_));
  return fmt::format("Read {} from {}: {}{}; {}.", amount, name_, reader_->Describe(),
                     gaps_ > 0 ? ", " + Counted(gaps_, "gap") + " among the numbers" : "", labels);
}

void NameColumns(const InputColumns& columns, v1::FitHeader& header) {
  header.mutable_column_names()->Assign(columns.names.begin(), columns.names.end());
  header.mutable_feature_columns()->Assign(columns.features.begin(), columns.features.end());
  header.mutable_category_columns()->Assign(columns.categories.begin(), columns.categories.end());
  header.set_label_column(columns.label);
  header.set_id_column(columns.id);
}

std::string_view NounFor(v1::InputKind kind) {
  if (kind == v1::INPUT_KIND_TEXT) return "text";
  if (kind == v1::INPUT_KIND_IMAGE) return "image";
  if (kind == v1::INPUT_KIND_TABLE) return "table row";
  return kind == v1::INPUT_KIND_SPARSE ? "sparse vector" : "vector";
}

}  // namespace lowdim::cli
