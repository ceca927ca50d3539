#include "client/cli/output/parquet_writer.h"

#include <absl/strings/numbers.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/schema.h>

#include <array>

namespace lowdim::cli {

// Holds what the writer has written until it is passed on, so that no Failure passes through it.
class PendingBytes final : public arrow::io::OutputStream {
 public:
  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    bytes.append(static_cast<const char*>(data), size);
    written_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string bytes;

 private:
  int64_t written_ = 0;
};

namespace {

parquet::schema::NodePtr NodeFor(const OutputColumn& column) {
  constexpr std::array kTypes = {parquet::Type::BYTE_ARRAY, parquet::Type::FLOAT,
                                 parquet::Type::DOUBLE, parquet::Type::INT64};
  const bool is_text = column.type == OutputColumn::Type::kText;
  return parquet::schema::PrimitiveNode::Make(
      column.name, parquet::Repetition::OPTIONAL,
      is_text ? parquet::LogicalType::String() : parquet::LogicalType::None(),
      kTypes[static_cast<size_t>(column.type)]);
}

template <typename Writer, typename Parse>
void WriteColumn(const std::vector<std::vector<std::string>>& rows, size_t col,
                 parquet::ColumnWriter& writer, const Parse& parse) {
  std::vector<int16_t> is_set;
  std::vector<typename Writer::T> values;
  for (const std::vector<std::string>& row : rows) {
    typename Writer::T value = {};
    is_set.push_back(!row[col].empty() && parse(row[col], &value) ? 1 : 0);
    if (is_set.back() == 1) values.push_back(value);
  }
  static_cast<Writer&>(writer).WriteBatch(std::ssize(rows), is_set.data(), nullptr, values.data());
}

}  // namespace

struct ParquetWriter::State {
  Destination& destination;
  std::shared_ptr<PendingBytes> pending = std::make_shared<PendingBytes>();
  std::unique_ptr<parquet::ParquetFileWriter> file = nullptr;
};

ParquetWriter::ParquetWriter(Destination& destination, const std::vector<OutputColumn>& columns)
    : state_(std::make_unique<State>(destination)) {
  parquet::schema::NodeVector fields;
  for (const OutputColumn& column : columns) fields.push_back(NodeFor(column));
  state_->file = parquet::ParquetFileWriter::Open(
      state_->pending,
      std::static_pointer_cast<parquet::schema::GroupNode>(
          parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields)),
      parquet::WriterProperties::Builder()
          .memory_pool(arrow::system_memory_pool())
          ->compression(parquet::Compression::SNAPPY)
          ->build());
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::Write(const std::vector<std::vector<std::string>>& rows) {
  if (rows.empty()) return;
  parquet::RowGroupWriter& group = *state_->file->AppendRowGroup();
  for (size_t col = 0; col < rows[0].size(); ++col) {
    parquet::ColumnWriter& column = *group.NextColumn();
    if (column.type() == parquet::Type::FLOAT) {
      WriteColumn<parquet::FloatWriter>(rows, col, column, absl::SimpleAtof);
    } else if (column.type() == parquet::Type::DOUBLE) {
      WriteColumn<parquet::DoubleWriter>(rows, col, column, absl::SimpleAtod);
    } else if (column.type() == parquet::Type::INT64) {
      WriteColumn<parquet::Int64Writer>(rows, col, column, absl::SimpleAtoi<int64_t>);
    } else {
      WriteColumn<parquet::ByteArrayWriter>(rows, col, column, [](const auto& cell, auto* value) {
        *value = parquet::ByteArray(std::string_view(cell));
        return true;
      });
    }
  }
  group.Close();
  state_->destination.Write(std::exchange(state_->pending->bytes, ""));
}

void ParquetWriter::Finish() {
  state_->file->Close();
  state_->destination.Write(std::exchange(state_->pending->bytes, ""));
}

}  // namespace lowdim::cli
