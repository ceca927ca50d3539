#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/input/formats.h"
#include "client/cli/input/input_options.h"
#include "client/cli/input/label_file.h"
#include "client/cli/input/reader.h"
#include "client/cpp/batch.h"

namespace lowdim::v1 {
class FitHeader;
}

namespace lowdim::cli {

struct InputBatch {
  size_t first_row = 0;
  size_t columns = 0;  // It is 0 unless the inputs are dense vectors, or rows with numbers.
  const InputColumns* shape = nullptr;
  DenseValues values;
  std::vector<v1::Record> records;

  client::Batch all() const;
  // A query needs no IDs or labels, so this leaves out the records of dense vectors.
  client::Batch inputs() const;
  // A model that is still blank learns the names of its columns from its first rows.
  client::Batch AsDocumentsOf(const v1::Model& model) const;
  // Returns the record's own ID, or else its row number.
  std::string IdOf(size_t index) const;
};

// Reads the records of a file or a folder in any format, with their labels, a batch at a time. The
// message of each Failure begins with the file's name.
class Input {
 public:
  using Open = std::function<decltype(MakeReader)>;

  explicit Input(InputOptions options, const ExpectedInput& expected = {},
                 const Open& open = MakeReader);

  // Reads up to `max_rows`, and fewer if they are long. Returns false at the end.
  bool Read(size_t max_rows, InputBatch& batch);

  const InputColumns& columns() const { return columns_; }
  std::optional<double> fraction_read() const {
    const std::optional<double> fraction = reader_->fraction_read();
    return fraction || stream_ == nullptr ? fraction : stream_->fraction_read();
  }
  // The kind is known only after a row has been read.
  v1::InputKind kind() const { return kind_; }
  // Tells the user how much was read so far, and how the file was understood.
  std::string Summary() const;

 private:
  bool ReadRow(InputBatch& batch);
  void CompleteText(DenseValues& values, v1::Record& record) const;
  void ApplyLabel(LabelFile& labels, v1::Record* record);

  InputOptions options_;
  std::string name_;
  std::string labels_name_;
  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<Reader> reader_;
  std::unique_ptr<LabelFile> labels_;
  v1::InputKind kind_ = v1::INPUT_KIND_UNSPECIFIED;
  size_t rows_ = 0;
  InputColumns columns_;
  size_t size_ = 0;  // This many dense values are in a row.
  size_t gaps_ = 0;
  size_t labelled_ = 0;
  std::string word_for_no_label_;  // This is the last such word that was met, such as NA.
};

// Tells a fit what the reader has found out about the columns.
void NameColumns(const InputColumns& columns, v1::FitHeader& header);

// Returns "text", "image", "table row", "sparse vector" or "vector".
std::string_view NounFor(v1::InputKind kind);

}  // namespace lowdim::cli
