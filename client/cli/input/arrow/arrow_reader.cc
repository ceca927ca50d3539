// Reads Parquet and Arrow. Numbers go straight into the dense rows, and any other cell is spelt and
// read as it would be in a table of text.
#include <absl/strings/ascii.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "client/cli/input/arrow/arrow_cells.h"
#include "client/cli/input/arrow/arrow_file.h"
#include "client/cli/input/table/record_builder.h"

namespace lowdim::cli {
namespace {

// A null is NaN.
long double NumberAt(const arrow::Array& array, int64_t row) {
  long double number = NAN;
  if (array.IsNull(row)) return number;
  if (array.type_id() == arrow::Type::HALF_FLOAT) return std::stold(TextOf(array, row));
  WithNumbers(array, [&](const auto& numbers) { number = numbers.Value(row); });
  return number;
}

// pandas describes its frame in the schema's metadata, as JSON.
void ReadNotesOfPandas(const arrow::Schema& schema, std::span<ColumnSample> samples) try {
  if (schema.metadata() == nullptr) return;
  const auto notes = nlohmann::json::parse(schema.metadata()->Get("pandas").ValueOr("{}"));
  const nlohmann::json& indexes = notes.at("index_columns");
  for (const nlohmann::json& column : notes.at("columns")) {
    const int col = schema.GetFieldIndex(column.at("field_name").get<std::string>());
    if (col < 0) continue;
    samples[col].is_categorical = column.at("pandas_type") == "categorical";
    // An index of integers that has no name may be a mere count.
    samples[col].is_index =
        indexes.size() == 1 && indexes[0] == column.at("field_name") &&
        (!column.at("name").is_null() || samples[col].form == ColumnForm::kTexts);
  }
} catch (const nlohmann::json::exception&) {
  return;  // The notes only refine what the cells show.
}

class ArrowReader final : public Reader {
 public:
  ArrowReader(const std::string& path, const UnpackLimit& limit, const TableOptions& options,
              const ExpectedInput& expected)
      : file_(path, limit), builder_(BuilderFor(options, expected)) {
    for (size_t col = 0; col < forms_.size(); ++col) {
      if (builder_.role(col) == Role::kIgnored) continue;
      if (forms_[col] != ColumnForm::kNumbers || !builder_.holds_numbers(col)) {
        spelt_columns_.push_back(col);
        has_spelt_numbers_ = has_spelt_numbers_ || builder_.holds_numbers(col);
      }
    }
  }

  bool Next(DenseValues& values, v1::Record& record) override {
    if (batch_ == nullptr || next_ == batch_->num_rows()) {
      if (!NextBatch()) return false;
    }
    try {
      for (const size_t col : spelt_columns_) ReadCell(col, values, record);
      AppendNumbers(values);
    } catch (const Failure& failure) {
      throw Failure("row {} (counting from 0), {}", row_, failure.what());
    }
    ++next_;
    ++row_;
    return true;
  }

  InputColumns Columns() const override { return builder_.Columns(); }

  std::string Describe() const override { return file_.format() + builder_.Describe(); }

  std::optional<double> fraction_read() const override {
    return static_cast<double>(row_) / std::max<double>(1, file_.rows().value_or(INT64_MAX));
  }

 private:
  RecordBuilder BuilderFor(const TableOptions& options, const ExpectedInput& expected) {
    TableLayout layout{.separator = ','};
    std::vector<ColumnSample> samples;
    for (const auto& field : file_.schema().fields()) {
      layout.names.push_back(field->name());
      layout.columns.push_back(ColumnKind::kText);
      samples.push_back({.form = forms_.emplace_back(FormOf(*field->type()))});
    }
    if (samples.empty()) throw Failure("there are no columns");
    ReadNotesOfPandas(file_.schema(), samples);
    std::deque<std::string> texts;
    for (auto left = static_cast<int64_t>(tables::RowsOfHead(samples.size())); left > 0;) {
      const std::shared_ptr<arrow::RecordBatch> batch = file_.Next();
      if (batch == nullptr) break;
      head_.push_back(batch);
      const int64_t rows = std::min(left, batch->num_rows());
      for (size_t col = 0; col < samples.size(); ++col)
        AddToSample(*batch->column(static_cast<int>(col)), rows, samples[col], texts);
      left -= rows;
    }
    return {std::move(layout), samples, options, expected};
  }

  void AddToSample(const arrow::Array& array, int64_t rows, ColumnSample& sample,
                   std::deque<std::string>& texts) {
    const bool is_spelt = sample.form == ColumnForm::kTexts && !arrow::is_nested(array.type_id());
    for (int64_t row = 0; row < rows; ++row) {
      if (sample.form == ColumnForm::kNumbers)
        sample.numbers.push_back(static_cast<double>(NumberAt(array, row)));
      if (!is_spelt) continue;
      std::string& text = texts.emplace_back(TextOf(array, row));
      file_.Count(static_cast<double>(text.size()));
      absl::StripAsciiWhitespace(&text);
      sample.cells.emplace_back(text);
    }
  }

  bool NextBatch() {
    batch_ = head_.empty() ? file_.Next() : head_.front();
    if (!head_.empty()) head_.pop_front();
    if (batch_ == nullptr) return false;
    arrays_ = batch_->columns();
    next_ = 0;
    block_rows_ = 0;
    return true;
  }

  void ReadCell(size_t col, DenseValues& values, v1::Record& record) {
    const arrow::Array& array = *arrays_[col];
    std::string text;
    try {
      if (builder_.role(col) == Role::kVector) return AppendVector(array, values);
      if (forms_[col] == ColumnForm::kTags && builder_.role(col) == Role::kMetadata)
        return StoreTags(array, builder_.name(col), record);
      text = TextOf(array, next_);
    } catch (const Failure& failure) {
      throw Failure("{}: {}", builder_.DescribeColumn(col), failure.what());
    }
    file_.Count(static_cast<double>(text.size()));
    builder_.ReadCell(col, std::string(absl::StripAsciiWhitespace(text)), text, record);
  }

  void AppendVector(const arrow::Array& array, DenseValues& values) {
    const std::shared_ptr<arrow::Array> items = ItemsOf(array, next_);
    if (array.IsNull(next_) || items->length() == 0) throw Failure("the vector is missing");
    if (vector_size_ == 0) vector_size_ = items->length();
    if (items->length() != vector_size_)
      throw Failure("it has {} values; the first has {}", items->length(), vector_size_);
    file_.Count(static_cast<double>(vector_size_) * sizeof(float));
    if (items->type_id() == arrow::Type::FLOAT && items->null_count() == 0) {
      const std::span floats(static_cast<const arrow::FloatArray&>(*items).raw_values(),
                             vector_size_);
      if (std::ranges::all_of(floats, [](float one) { return std::isfinite(one); }))
        return values.Append(floats);
    }
    for (int64_t i = 0; i < vector_size_; ++i) {
      const long double number = NumberAt(*items, i);
      if (!std::isfinite(static_cast<float>(number)))
        throw Failure("value {} is {}; values must be finite 32-bit floats", i, number);
      values.Append(number);
    }
  }

  void StoreTags(const arrow::Array& array, const std::string& name, v1::Record& record) {
    if (array.IsNull(next_)) return;
    v1::StringList& tags = *(*record.mutable_metadata())[name].mutable_string_list();
    const std::shared_ptr<arrow::Array> items = ItemsOf(array, next_);
    for (int64_t i = 0; i < items->length(); ++i) {
      const std::string tag = TextOf(*items, i);
      file_.Count(static_cast<double>(tag.size() + sizeof(std::string)));
      if (!IsUtf8(tag)) throw Failure("{} is not UTF-8", Quoted(tag));
      tags.add_values(tag);
    }
  }

  void AppendNumbers(DenseValues& values) {
    const std::vector<size_t>& columns = builder_.number_columns();
    if (columns.empty()) return;
    if (next_ >= block_start_ + block_rows_ || block_rows_ == 0) FillBlock();
    if (block_is_floats_) {
      values.Append(
          std::span(block_).subspan((next_ - block_start_) * columns.size(), columns.size()));
      return;
    }
    for (const size_t col : columns) {
      const bool is_typed = forms_[col] == ColumnForm::kNumbers;
      const long double number = is_typed ? NumberAt(*arrays_[col], next_) : builder_.number(col);
      if (std::isinf(static_cast<float>(number))) {
        throw Failure("{}: {} is beyond the range of 32-bit floats", builder_.DescribeColumn(col),
                      number);
      }
      values.Append(number);
    }
  }

  // Turns a few rows at a time from columns into rows, so that they stay in the cache. That serves
  // if every one of their numbers is a finite float.
  void FillBlock() {
    constexpr int64_t kBlockRows = 64;
    const size_t width = builder_.number_columns().size();
    block_start_ = next_;
    block_rows_ = std::min(kBlockRows, batch_->num_rows() - next_);
    block_is_floats_ = !has_spelt_numbers_;
    block_.resize(block_rows_ * width);
    for (size_t place = 0; place < width && block_is_floats_; ++place) {
      const arrow::Array& array = *arrays_[builder_.number_columns()[place]];
      bool fits = array.null_count() == 0;
      WithNumbers(array, [&](const auto& numbers) {
        const auto* given = numbers.raw_values() + block_start_;
        const bool is_integer = std::is_integral_v<std::remove_pointer_t<decltype(given)>>;
        const float most = is_integer ? 0x1p24F - 1 : std::numeric_limits<float>::max();
        for (int64_t row = 0; row < block_rows_; ++row) {
          const float value = block_[row * width + place] = static_cast<float>(given[row]);
          fits &= std::abs(value) <= most && value == given[row];
        }
      });
      block_is_floats_ = fits;
    }
  }

  ArrowFile file_;
  std::vector<ColumnForm> forms_;
  std::deque<std::shared_ptr<arrow::RecordBatch>> head_;  // These were read for the samples.
  RecordBuilder builder_;
  std::vector<size_t> spelt_columns_;
  bool has_spelt_numbers_ = false;
  std::shared_ptr<arrow::RecordBatch> batch_;
  arrow::ArrayVector arrays_;
  int64_t next_ = 0;  // This is the next row of the batch.
  size_t row_ = 0;
  int64_t vector_size_ = 0;
  std::vector<float> block_;
  int64_t block_start_ = 0;
  int64_t block_rows_ = 0;
  bool block_is_floats_ = false;
};

}  // namespace

std::unique_ptr<Reader> MakeArrowReader(const std::string& path, const UnpackLimit& limit,
                                        const TableOptions& options,
                                        const ExpectedInput& expected) {
  return std::make_unique<ArrowReader>(path, limit, options, expected);
}

}  // namespace lowdim::cli
