#include "client/cli/input/matrix/sparse_reader.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

uint64_t WholeBelow(double number, uint64_t end) {
  if (number >= 0 && number < static_cast<double>(end) && number == std::floor(number))
    return static_cast<uint64_t>(number);
  throw Failure("the sparse matrix is damaged: an index or a size is {}", number);
}

class SparseReader final : public Reader {
 public:
  SparseReader(const std::string& format, uint32_t rows, uint32_t columns,
               const std::function<NumberList(const char*)>& open)
      : rows_(rows), columns_(columns), is_streamed_(format == "csr"), data_(open("data")) {
    CheckEmptyRows(rows, data_.size);
    indices_ = open(format == "coo" ? "col" : "indices");
    starts_ = open(format == "coo" ? "row" : "indptr");
    const size_t lines = size_t{is_streamed_ ? rows : columns} + 1;
    if (indices_.size != data_.size || starts_.size != (format == "coo" ? data_.size : lines))
      throw Failure("the sparse matrix is damaged: its arrays do not fit its shape");
    if (format == "coo") {
      for (size_t i = 0; i < data_.size; ++i) Add(starts_.next(), indices_.next());
    } else {
      WholeBelow(starts_.next(), 1);
    }
    for (uint32_t col = 0; format == "csc" && col < columns; ++col) {
      for (size_t left = NextLength(); left > 0; --left) Add(indices_.next(), col);
    }
    Sort();
  }

  bool Next(DenseValues& /*values*/, v1::Record& record) override {
    if (row_ == rows_) return false;
    if (is_streamed_) {
      entries_.clear();
      next_ = 0;
      for (size_t left = NextLength(); left > 0; --left) Add(row_, indices_.next());
      Sort();
    }
    v1::SparseVector& sparse = *record.mutable_sparse();
    sparse.set_size(columns_);
    while (next_ < entries_.size() && entries_[next_].row == row_) {
      const uint32_t col = entries_[next_].col;
      double sum = 0;
      for (; next_ < entries_.size() && entries_[next_].place() == std::pair(row_, col); ++next_)
        sum += entries_[next_].value;
      sparse.add_indices(col);
      sparse.add_values(static_cast<float>(sum));
    }
    ++row_;
    return true;
  }

  std::string Describe() const override { return fmt::format("sparse, {} x {}", rows_, columns_); }

  std::optional<double> fraction_read() const override {
    return static_cast<double>(row_) / std::max<double>(1, rows_);
  }

 private:
  struct Entry {
    std::pair<uint32_t, uint32_t> place() const { return {row, col}; }

    uint32_t row;
    uint32_t col;
    float value;
  };

  // Returns the number of entries in the next row of "csr", or the next column of "csc".
  size_t NextLength() {
    const size_t end = WholeBelow(starts_.next(), data_.size + 1);
    if (end < taken_) throw Failure("the sparse matrix is damaged: its rows are out of order");
    return end - std::exchange(taken_, end);
  }

  void Add(double row, double col) {
    const Entry entry{static_cast<uint32_t>(WholeBelow(row, rows_)),
                      static_cast<uint32_t>(WholeBelow(col, columns_)),
                      static_cast<float>(data_.next())};
    if (!std::isfinite(entry.value)) RefuseValue(entry.row, entry.col, entry.value);
    entries_.push_back(entry);
  }

  void Sort() {
    if (!std::ranges::is_sorted(entries_, {}, &Entry::place))
      std::ranges::sort(entries_, {}, &Entry::place);
  }

  uint32_t rows_;
  uint32_t columns_;
  bool is_streamed_;
  NumberList data_;
  NumberList indices_ = {};
  NumberList starts_ = {};  // For "coo", these are the rows.
  size_t taken_ = 0;
  std::vector<Entry> entries_;
  size_t next_ = 0;
  uint32_t row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeSparseReader(const std::string& format, double rows, double columns,
                                         const std::function<NumberList(const char*)>& open) {
  if (format != "csr" && format != "csc" && format != "coo")
    throw Failure("the sparse matrix has the format {}; save it after .tocsr()", Quoted(format));
  return std::make_unique<SparseReader>(format, WholeBelow(rows, UINT32_MAX),
                                        WholeBelow(columns, UINT32_MAX), open);
}

void CheckEmptyRows(uint64_t rows, uint64_t entries) {
  constexpr uint64_t kMostEmptyRows = 1'000'000;
  if (rows > 2 * entries + kMostEmptyRows)
    throw Failure("more than {} of the rows are empty", kMostEmptyRows);
}

}  // namespace lowdim::cli
