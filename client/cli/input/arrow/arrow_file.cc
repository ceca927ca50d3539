#include "client/cli/input/arrow/arrow_file.h"

#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <filesystem>

#include "client/cli/input/arrow/arrow_cells.h"

namespace lowdim::cli {

ArrowFile::ArrowFile(const std::string& path, const UnpackLimit& limit)
    : limit_(limit),
      size_(std::filesystem::file_size(path)),
      pool_(arrow::system_memory_pool(),
            static_cast<int64_t>(std::min<uint64_t>(limit.For(size_), INT64_MAX / 4) * 2)) {
  const auto file = CheckArrow(arrow::io::ReadableFile::Open(path, &pool_));
  const std::string start = CheckArrow(file->ReadAt(0, 4))->ToString();
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = &pool_;
  options.use_threads = false;
  if (start == "PAR1") {
    OpenParquet(file);
  } else if (start == "ARRO") {
    const auto reader = CheckArrow(arrow::ipc::RecordBatchFileReader::Open(file, options));
    schema_ = reader->schema();
    next_ = [reader, next = 0]() mutable -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
      if (next == reader->num_record_batches()) return nullptr;
      return reader->ReadRecordBatch(next++);
    };
  } else {
    CheckArrow(file->Seek(0));
    const auto reader = CheckArrow(arrow::ipc::RecordBatchStreamReader::Open(file, options));
    schema_ = reader->schema();
    next_ = [reader] { return reader->Next(); };
  }
}

// Pages are read as they are needed, since a whole row group may be the whole file.
void ArrowFile::OpenParquet(const std::shared_ptr<arrow::io::RandomAccessFile>& file) try {
  constexpr int64_t kValuesPerBatch = 1 << 19;
  format_ = "Parquet";
  parquet::ReaderProperties properties(&pool_);
  properties.enable_buffered_stream();
  properties.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  CheckArrow(builder.Open(file, properties));
  const std::shared_ptr<parquet::FileMetaData> metadata = builder.raw_reader()->metadata();
  double values = 0;
  double bytes = 0;
  for (int group = 0; group < metadata->num_row_groups(); ++group) {
    for (int col = 0; col < metadata->num_columns(); ++col) {
      const auto chunk = metadata->RowGroup(group)->ColumnChunk(col);
      values += std::abs(static_cast<double>(chunk->num_values()));
      bytes += std::abs(static_cast<double>(chunk->total_uncompressed_size()));
    }
  }
  limit_.Check(std::max(bytes, values * sizeof(float)), size_);
  rows_ = metadata->num_rows();
  parquet::ArrowReaderProperties batches(false);
  batches.set_pre_buffer(false);
  const double width = std::max(1.0, values / std::max<double>(1, metadata->num_rows()));
  batches.set_batch_size(static_cast<int64_t>(std::clamp(kValuesPerBatch / width, 1.0, 16384.0)));
  const std::shared_ptr<parquet::arrow::FileReader> reader =
      CheckArrow(builder.memory_pool(&pool_)->properties(batches)->Build());
  const std::shared_ptr<arrow::RecordBatchReader> stream =
      CheckArrow(reader->GetRecordBatchReader());
  schema_ = stream->schema();
  next_ = [both = std::pair(reader, stream)] { return both.second->Next(); };
} catch (const parquet::ParquetException& error) {
  CheckArrow(arrow::Status::Invalid(error.what()));
}

std::shared_ptr<arrow::RecordBatch> ArrowFile::Next() try {
  while (std::shared_ptr<arrow::RecordBatch> batch = CheckArrow(next_())) {
    Count(static_cast<double>(batch->num_rows()) * std::max(1, batch->num_columns()) *
          sizeof(float));
    CheckArrow(batch->ValidateFull());
    if (batch->num_rows() > 0) return batch;
  }
  return nullptr;
} catch (const parquet::ParquetException& error) {
  CheckArrow(arrow::Status::Invalid(error.what()));
  return nullptr;
}

}  // namespace lowdim::cli
