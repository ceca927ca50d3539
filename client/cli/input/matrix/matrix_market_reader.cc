// A Matrix Market file has a banner, comments that begin with '%', a line of sizes, and one entry a
// line. In the coordinate format an entry is its row and column from 1, and its value. In the array
// format it is the value alone, column after column. A symmetric matrix lists only one triangle.
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/input/matrix/sparse_reader.h"
#include "client/cli/input/reader.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

class MatrixMarketReader final : public Reader {
 public:
  MatrixMarketReader(ByteStream& stream, bool transposes) : stream_(stream) {
    try {
      ReadBanner();
      const uint64_t count = ReadSizes();
      for (uint64_t done = 0; done < count; ++done) {
        if (!ReadWords())
          throw Failure("the file is cut short, after {} of its {} entries", done, count);
        is_sparse_ ? ReadCoordinates() : ReadNextInColumn();
      }
      if (ReadWords()) throw Failure("there are more entries than the {} promised", count);
    } catch (const Failure& failure) {
      throw Failure("line {}: {}", line_.number, failure.what());
    }
    for (Entry& entry : std::span(entries_).first(transposes ? entries_.size() : 0))
      std::swap(entry.row, entry.col);
    if (transposes) std::swap(rows_, columns_);
    CheckEmptyRows(rows_, is_sparse_ ? entries_.size() : rows_);
    std::ranges::sort(entries_, {}, [](const Entry& one) { return std::pair(one.row, one.col); });
  }

  MatrixShape shape() const { return {rows_, columns_}; }

  bool Next(DenseValues& values, v1::Record& record) override {
    if (row_ == rows_) return false;
    v1::SparseVector* sparse = is_sparse_ ? record.mutable_sparse() : nullptr;
    if (sparse != nullptr) sparse->set_size(columns_);
    std::vector<double> dense(is_sparse_ ? 0 : columns_);
    while (next_ < entries_.size() && entries_[next_].row == row_) {
      const Entry entry = TakeSumOfRepeats();
      if (sparse == nullptr) {
        dense[entry.col] = entry.value;
      } else {
        sparse->add_indices(entry.col);
        sparse->add_values(static_cast<float>(entry.value));
      }
    }
    for (const double value : dense) values.Append(value);
    ++row_;
    return true;
  }

  std::string Describe() const override {
    return fmt::format("Matrix Market, {} x {}", rows_, columns_);
  }

  std::optional<double> fraction_read() const override {
    return static_cast<double>(row_) / std::max<double>(1, rows_);
  }

 private:
  struct Entry {
    uint32_t row;
    uint32_t col;
    double value;
  };

  // Returns false at the end of the file.
  bool ReadWords() {
    do {
      if (!stream_.ReadNonBlankLine(line_)) return false;
    } while (line_.text.starts_with('%'));
    words_ = absl::StrSplit(line_.text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    return true;
  }

  void ExpectWords(size_t count, std::string_view what) const {
    if (words_.size() != count) throw Failure("expected {}, not {}", what, Quoted(line_.text));
  }

  uint32_t WholeNumber(size_t word, uint32_t least, uint32_t most) const {
    uint32_t number = 0;
    if (absl::SimpleAtoi(words_[word], &number) && number >= least && number <= most) return number;
    throw Failure("{} is not a whole number from {} to {}", Quoted(words_[word]), least, most);
  }

  void ReadBanner() {
    stream_.ReadLine(line_);
    const std::string banner = absl::AsciiStrToLower(line_.text);
    words_ = absl::StrSplit(banner, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    ExpectWords(5, "a banner such as %%MatrixMarket matrix coordinate real general");
    const auto expect = [&](size_t word, std::initializer_list<std::string_view> known) {
      if (std::ranges::count(known, words_[word]) == 0)
        throw Failure("a Matrix Market file of kind {} cannot be read", Quoted(words_[word]));
    };
    expect(1, {"matrix"});
    expect(2, {"coordinate", "array"});
    expect(3, {"real", "double", "integer", "unsigned-integer", "pattern"});
    expect(4, {"general", "symmetric", "skew-symmetric"});
    is_sparse_ = words_[2] == "coordinate";
    is_pattern_ = words_[3] == "pattern";
    if (words_[4] != "general") mirror_sign_ = words_[4] == "symmetric" ? 1 : -1;
  }

  // Returns the number of entries.
  uint64_t ReadSizes() {
    if (!ReadWords()) throw Failure("the file is cut short before its sizes");
    ExpectWords(is_sparse_ ? 3 : 2, is_sparse_ ? "the numbers of rows, columns and entries"
                                               : "the numbers of rows and columns");
    rows_ = WholeNumber(0, 1, UINT32_MAX);
    columns_ = WholeNumber(1, 1, UINT32_MAX);
    if (mirror_sign_ != 0 && rows_ != columns_) throw Failure("a symmetric matrix must be square");
    if (!is_sparse_) {
      place_.row = FirstListedRow(0);
      const uint64_t cells = uint64_t{rows_} * columns_;
      return mirror_sign_ == 0 ? cells : (cells - rows_) / 2 + (mirror_sign_ > 0 ? rows_ : 0);
    }
    return WholeNumber(2, 0, UINT32_MAX);
  }

  // The diagonal of a skew-symmetric matrix is zero, and so is not listed.
  uint32_t FirstListedRow(uint32_t col) const {
    return mirror_sign_ == 0 ? 0 : col + (mirror_sign_ < 0 ? 1 : 0);
  }

  void ReadCoordinates() {
    ExpectWords(is_pattern_ ? 2 : 3,
                is_pattern_ ? "a row and a column" : "a row, a column and a value");
    Add({WholeNumber(0, 1, rows_) - 1, WholeNumber(1, 1, columns_) - 1,
         is_pattern_ ? 1 : ValueOf(words_[2])});
  }

  void ReadNextInColumn() {
    ExpectWords(1, "one value");
    place_.value = ValueOf(words_[0]);
    Add(place_);
    if (++place_.row == rows_) place_.row = FirstListedRow(++place_.col);
  }

  double ValueOf(const std::string& word) { return static_cast<double>(numbers_.Read(word)); }

  void Add(const Entry& entry) {
    if (!is_sparse_ && entry.value == 0) return;  // A dense row begins as zeros.
    entries_.push_back(entry);
    if (mirror_sign_ != 0 && entry.row != entry.col)
      entries_.push_back({entry.col, entry.row, mirror_sign_ * entry.value});
  }

  // Entries at one place add up, as they do in SciPy.
  Entry TakeSumOfRepeats() {
    Entry sum = entries_[next_++];
    while (next_ < entries_.size() && entries_[next_].row == sum.row &&
           entries_[next_].col == sum.col) {
      sum.value += entries_[next_++].value;
    }
    return sum;
  }

  ByteStream& stream_;
  Line line_;
  std::vector<std::string> words_;
  NumberReader numbers_{std::nullopt, ' '};
  bool is_sparse_ = false;
  bool is_pattern_ = false;  // Each entry is a 1.
  int mirror_sign_ = 0;      // It is 1 if the matrix is symmetric, and -1 if it is skew-symmetric.
  uint32_t rows_ = 0;
  uint32_t columns_ = 0;
  Entry place_ = {};  // The array format's next value goes here.
  std::vector<Entry> entries_;
  size_t next_ = 0;
  uint32_t row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeMatrixMarketReader(ByteStream& stream, bool transposes,
                                               MatrixShape* shape) {
  auto reader = std::make_unique<MatrixMarketReader>(stream, transposes);
  if (shape != nullptr) *shape = reader->shape();
  return reader;
}

}  // namespace lowdim::cli
