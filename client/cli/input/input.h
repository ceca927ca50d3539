#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/input/input_options.h"
#include "client/cli/input/label_file.h"
#include "client/cli/input/reader.h"
#include "client/cpp/batch.h"

namespace lowdim::cli {

struct InputBatch {
  size_t first_row = 0;
  size_t columns = 0;
  std::vector<float> values;
  std::vector<v1::Record> records;

  client::Rows rows() const { return {values, columns}; }
  // The record's own ID, or else its row number.
  std::string IdOf(size_t index) const;
};

// The records of a file in any format, with their labels, a batch at a time. A Failure from it
// begins with the file's name.
class Input {
 public:
  // `model_names` are the columns that the model to be queried was fitted on, if they are known.
  explicit Input(InputOptions options, const std::vector<std::string>& model_names = {});

  // Reads up to `max_rows`, and fewer if they are long. Returns false at the end.
  bool Read(size_t max_rows, InputBatch& batch);

  std::vector<std::string> ColumnNames() const { return reader_->ColumnNames(); }
  std::optional<double> fraction_read() const { return stream_->fraction_read(); }
  // What was read so far, and what it was taken for.
  std::string Summary() const;

 private:
  bool ReadRow(InputBatch& batch);
  void ApplyLabel(LabelFile& labels, v1::Record* record);

  InputOptions options_;
  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<Reader> reader_;
  std::unique_ptr<LabelFile> labels_;
  size_t rows_ = 0;
  size_t columns_ = 0;
  size_t labelled_ = 0;
};

}  // namespace lowdim::cli
