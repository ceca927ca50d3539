#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {
namespace {

void AppendRow(std::string_view raw, const ElementType& type, size_t row, DenseValues& values) {
  const size_t columns = raw.size() / type.bytes;
  std::vector<float> rounded(columns);
  type.ToFloats(raw, rounded);
  const auto bad = std::ranges::find_if(rounded, [](float value) { return !std::isfinite(value); });
  if (bad != rounded.end()) RefuseValue(row, bad - rounded.begin(), *bad);
  if (type.fits_float()) {
    values.Append(rounded);
  } else {
    for (size_t col = 0; col < columns; ++col) values.Append(type.ToNumber(&raw[col * type.bytes]));
  }
}

class ArrayReader final : public Reader {
 public:
  ArrayReader(ByteStream& stream, const ArrayHeader& header) : stream_(stream), header_(header) {
    if (header_.axes == 0) throw Failure("the file holds a single value, not an array");
    if (header_.type.is_text()) throw Failure("the array holds text, not numbers");
    if (header_.axes == 1) std::swap(header_.rows, header_.columns);
    if (header_.columns == 0) header_.rows = 0;
    if (header_.columns > 0 &&
        header_.rows > std::numeric_limits<size_t>::max() / 8 / header_.columns) {
      throw Failure("the array's shape is impossibly large");
    }
    if (!header_.column_major) return;
    if (header_.axes > 2) {
      throw Failure("the array is in Fortran order; save it after np.ascontiguousarray");
    }
    // Each row is spread over the whole file, so this order cannot be streamed.
    whole_ = ReadArrayBytes(stream_, header_.rows * RowBytes(), header_, 0);
    gathered_.resize(whole_.empty() ? 0 : RowBytes());
  }

  bool Next(DenseValues& values, v1::Record& /*record*/) override {
    if (row_ == header_.rows) {
      CheckArrayEnded(stream_, header_);
      return false;
    }
    AppendRow(header_.column_major ? Gather() : ReadArrayBytes(stream_, RowBytes(), header_, row_),
              header_.type, row_, values);
    ++row_;
    return true;
  }

  std::string Describe() const override { return std::string(header_.format); }

 private:
  size_t RowBytes() const { return header_.columns * header_.type.bytes; }

  std::string_view Gather() {
    const size_t size = header_.type.bytes;
    for (size_t col = 0; col < header_.columns; ++col) {
      whole_.copy(&gathered_[col * size], size, (col * header_.rows + row_) * size);
    }
    return gathered_;
  }

  ByteStream& stream_;
  ArrayHeader header_;
  size_t row_ = 0;
  std::string_view whole_;
  std::string gathered_;
};

class VecsReader final : public Reader {
 public:
  VecsReader(ByteStream& stream, std::string_view extension, const ElementType& type)
      : stream_(stream), extension_(extension), type_(type) {}

  bool Next(DenseValues& values, v1::Record& /*record*/) override {
    if (stream_.Peek(1).empty()) return false;
    int32_t length = 0;
    std::memcpy(&length, ReadAll(sizeof(length)).data(), sizeof(length));
    if (row_ == 0) columns_ = length;
    if (columns_ <= 0)
      throw Failure("the first row's length is {}, so this is not {}", length, extension_);
    if (length != columns_) {
      throw Failure("row {} (counting from 0) has {} values; the first has {}", row_, length,
                    columns_);
    }
    AppendRow(ReadAll(columns_ * type_.bytes), type_, row_, values);
    ++row_;
    return true;
  }

  std::string Describe() const override { return extension_.substr(1); }

 private:
  std::string_view ReadAll(size_t size) {
    const std::string_view bytes = stream_.Read(size);
    if (bytes.size() < size)
      throw Failure("the file is cut short in row {} (counting from 0)", row_);
    return bytes;
  }

  ByteStream& stream_;
  std::string extension_;
  ElementType type_;
  size_t row_ = 0;
  int32_t columns_ = 0;
};

}  // namespace

void RefuseValue(size_t row, size_t col, double value) {
  throw Failure("row {}, column {} (counting from 0) is {}; values must be finite 32-bit floats",
                row, col, value);
}

std::unique_ptr<Reader> MakeArrayReader(ByteStream& stream, const ArrayHeader& header) {
  return std::make_unique<ArrayReader>(stream, header);
}

std::unique_ptr<Reader> MakeVecsReader(ByteStream& stream, std::string_view extension,
                                       const ElementType& type) {
  return std::make_unique<VecsReader>(stream, extension, type);
}

}  // namespace lowdim::cli
