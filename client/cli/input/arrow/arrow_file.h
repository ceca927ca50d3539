#pragma once

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/cli/input/unpack_limit.h"

namespace lowdim::cli {

// Streams a Parquet file, or Arrow's own file or stream, as batches that have been checked.
class ArrowFile {
 public:
  ArrowFile(const std::string& path, const UnpackLimit& limit);

  const std::string& format() const { return format_; }
  const arrow::Schema& schema() const { return *schema_; }
  std::optional<int64_t> rows() const { return rows_; }

  // Returns null at the end, and never an empty batch.
  std::shared_ptr<arrow::RecordBatch> Next();
  // A dictionary can stand for far more text than it holds, so the reader counts what it spells.
  void Count(double bytes) { limit_.Check(unpacked_ += bytes, size_); }

 private:
  void OpenParquet(const std::shared_ptr<arrow::io::RandomAccessFile>& file);

  UnpackLimit limit_;
  uint64_t size_;
  double unpacked_ = 0;
  arrow::CappedMemoryPool pool_;  // It outlives all that is read.
  std::string format_ = "Arrow";
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<int64_t> rows_;
  std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>()> next_;
};

}  // namespace lowdim::cli
