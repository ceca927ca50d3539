// The interface that every input format implements, and a factory for each format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/dense_values.h"
#include "client/cli/input/input_options.h"
#include "client/cli/input/matrix/array_header.h"
#include "lowdim/v1/records.pb.h"

namespace lowdim::cli {

class ZipArchive;

// What a reader knows of its columns before it reads a row.
struct InputColumns {
  // These name each value of a vector, or each column of rows. There may be none.
  std::vector<std::string> names = {};
  bool are_rows = false;  // The dense values are the columns `of_numbers` of a table's rows.
  std::vector<std::string> of_numbers = {};
  bool may_have_gaps = false;
  bool are_counts = false;
  // Flags have said that these are features, or categories.
  std::vector<std::string> features = {};
  std::vector<std::string> categories = {};
  // These name the columns of the labels and of the IDs, if there are any.
  std::string label = {};
  std::string id = {};
};

// Reads the records of one format. All inputs must be of one kind, and dense vectors must be
// finite, but for any gaps, and of one length. Otherwise the reader throws a Failure that names the
// line or the file. A reader that is given a stream borrows it, so the stream must outlive the
// reader.
class Reader {
 public:
  virtual ~Reader() = default;

  // Appends a dense vector to `values`, and sets all else in `record`. Returns false at the end.
  virtual bool Next(DenseValues& values, v1::Record& record) = 0;

  virtual InputColumns Columns() const { return {}; }

  // Says how the file was understood, such as "comma-separated, header on line 1".
  virtual std::string Describe() const = 0;

  // A table cannot mark a missing label but by a word such as NA, and other formats can.
  virtual bool has_typed_labels() const { return true; }

  // A reader of many files, or of one that it loads whole, reports its own progress.
  virtual std::optional<double> fraction_read() const { return std::nullopt; }

  // Holds on to something that the reader borrows.
  void Keep(std::shared_ptr<const void> borrowed) { kept_ = std::move(borrowed); }

 private:
  std::shared_ptr<const void> kept_;
};

// Reads a table, whose inputs are texts if `options` has a text column. `format` names what the
// lines came from, if that is no file of text.
std::unique_ptr<Reader> MakeTableReader(LineSource& lines, const TableOptions& options,
                                        const ExpectedInput& expected, std::string format = "");
// Reads a sheet of an .xlsx file: by default the first that is not hidden or empty.
std::unique_ptr<Reader> MakeSheetReader(const ZipArchive& archive, const InputOptions& options,
                                        TableOptions table, const ExpectedInput& expected);
// Reads Parquet, or Arrow's file or stream. A column of lists of numbers holds the vectors.
std::unique_ptr<Reader> MakeArrowReader(const std::string& path, const UnpackLimit& limit,
                                        const TableOptions& options, const ExpectedInput& expected);

// These read one matrix of a file, with what the file says of its rows and columns.
std::unique_ptr<Reader> MakeNpzReader(const ZipArchive& archive, const InputOptions& options,
                                      const ExpectedInput& expected);
std::unique_ptr<Reader> MakeHdf5Reader(const std::string& path, const InputOptions& options,
                                       const ExpectedInput& expected);
// Returns null unless the folder is one that Cell Ranger wrote.
std::unique_ptr<Reader> MakeCellFolderReader(const InputOptions& options,
                                             const ExpectedInput& expected);

// Throws the Failure for a value of a matrix that is not a finite float.
[[noreturn]] void RefuseValue(size_t row, size_t col, double value);

// Reads one object a line, with an input and optionally `id`, `label` and `metadata`, in any letter
// case. The input is the text under `text_key` or, if that is empty, the first of `vector`,
// `sparse` and `text` that the first line has. Other keys are metadata, unless they are ignored. As
// BEIR writes documents, `_id` is the ID, and then a `title` leads the text.
std::unique_ptr<Reader> MakeJsonlReader(ByteStream& stream, const std::string& text_key,
                                        const ExpectedInput& expected,
                                        std::vector<std::string> ignored_keys);

// Reads objects that have no such input as rows of a table. Returns null if the first has one.
std::unique_ptr<Reader> MakeJsonTableReader(ByteStream& stream, const TableOptions& options,
                                            const ExpectedInput& expected);

// Flattens all axes after the first into each row. An array with one axis is one row.
std::unique_ptr<Reader> MakeArrayReader(ByteStream& stream, const ArrayHeader& header);

// Reads .fvecs, .ivecs or .bvecs, in which each row is its length as a 32-bit integer, and then
// that many values of one type.
std::unique_ptr<Reader> MakeVecsReader(ByteStream& stream, std::string_view extension,
                                       const ElementType& type);

// Reads a Matrix Market file: as sparse vectors if it lists coordinates, and else as dense ones.
// Its entries come in any order, so it is loaded whole.
inline constexpr std::string_view kMatrixMarketBanner = "%%MatrixMarket";
struct MatrixShape {
  size_t rows = 0;
  size_t columns = 0;
};
std::unique_ptr<Reader> MakeMatrixMarketReader(ByteStream& stream, bool transposes,
                                               MatrixShape* shape = nullptr);

// Reads the images or the texts under a folder: those of the `expected` kind, or if that is
// unspecified whichever there are more of. A file's relative path is its ID, and the first folder
// on that path is its label.
std::unique_ptr<Reader> MakeFolderReader(const InputOptions& options, v1::InputKind expected);

// Returns the markup that a file's name stands for.
v1::Markup MarkupOf(const std::string& path);

// These read one record from the whole stream, from each line that is not blank, or from each text.
std::unique_ptr<Reader> MakeWholeFileReader(ByteStream& stream, bool is_image, std::string id);
std::unique_ptr<Reader> MakeLinesReader(ByteStream& stream);
std::unique_ptr<Reader> MakeArgumentsReader(std::vector<std::string> texts);

// Returns whether a file with these first bytes is an image that the server can read.
bool BeginsAsImage(std::string_view start);

}  // namespace lowdim::cli
