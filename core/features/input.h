// Inputs as they came, before a featurizer has seen them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/matrix.h"
#include "core/base/sparse_rows.h"
#include "core/base/status.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// The values are part of the file format.
enum class InputKind : uint8_t { kVector, kSparse, kText, kImage, kTable };

// Returns "vector", "sparse", "text", "image" or "row", as the field of a record is named.
std::string_view NameOf(InputKind kind);

// How a dense vector holds each value: as a float, as a double, or as the sum of two doubles, which
// keeps a 64-bit integer whole. The values are part of the file format.
enum class Precision : uint8_t { kSingle, kDouble, kDoublePair };

inline size_t BytesPerValue(Precision precision) {
  return sizeof(float) << static_cast<size_t>(precision);
}

// The bytes of one input, which something else owns: numbers, sparse entries, UTF-8, an image file
// or a table's cells. Its model knows which. In a dense vector, NaN is a gap.
class Input {
 public:
  Input() = default;
  template <typename Values>
    requires std::convertible_to<const Values&, std::span<const float>> ||
             std::convertible_to<const Values&, SparseRow>
  Input(const Values& values)  // NOLINT(google-explicit-constructor): a view, like std::span.
      : bytes_(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()) {}
  explicit Input(std::string_view bytes, Precision precision = Precision::kSingle)
      : bytes_(bytes), precision_(precision) {}
  static Input OfDoubles(std::span<const double> values) {
    return Input({reinterpret_cast<const char*>(values.data()), values.size_bytes()},
                 Precision::kDouble);
  }

  std::string_view bytes() const { return bytes_; }
  SparseRow sparse() const { return As<SparseEntry>(); }

  // Returns the vectors that stand for a text or an image, back to back (encoding.h).
  std::span<const float> encoding() const { return encoding_; }
  Input WithEncoding(std::span<const float> encoding) const {
    Input input = *this;
    input.encoding_ = encoding;
    return input;
  }

  // The remaining methods are for dense vectors.
  Precision precision() const { return precision_; }
  size_t columns() const { return bytes_.size() / BytesPerValue(precision_); }
  // The input must be in single precision.
  std::span<const float> vector() const { return As<float>(); }
  // Returns a value less `offset`, rounded only after the subtraction.
  double At(size_t col, double offset = 0) const {
    if (precision_ == Precision::kSingle) return vector()[col] - offset;
    if (precision_ == Precision::kDouble) return As<double>()[col] - offset;
    return As<double>()[2 * col] - offset + As<double>()[2 * col + 1];
  }
  // Returns the first column whose value is beyond the range of floats, or is an unwanted gap.
  std::optional<size_t> FindOutOfRange(bool may_have_gaps = true) const;
  // Returns the narrowest precision that loses nothing.
  Precision LeastPrecision() const;

 private:
  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  std::string_view bytes_;
  std::span<const float> encoding_;
  Precision precision_ = Precision::kSingle;
};

// Inputs of one kind, back to back. Dense vectors all have one length, and the narrowest precision
// that keeps every one of them whole.
class InputList {
 public:
  InputList() = default;
  explicit InputList(InputKind kind) : kind_(kind) {}
  explicit InputList(MatrixView<float> vectors);

  // Checks that numbers are in range, sparse entries are in order, and text is UTF-8.
  static StatusOr<InputList> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  InputKind kind() const { return kind_; }
  Precision precision() const { return precision_; }
  size_t size() const { return ends_.size(); }
  std::string_view bytes() const { return {data(), ends_.empty() ? 0 : ends_.back()}; }
  size_t encoding_bytes() const { return encodings_.size() * sizeof(float); }
  Input operator[](size_t i) const;

  // Makes room for this many bytes in all. What stays unused takes no real memory.
  void Reserve(size_t bytes);
  void ReserveEncodings(size_t bytes) { encodings_.reserve(bytes / sizeof(float)); }
  void Add(Input input);

  // Returns dense vectors as a matrix in the same memory. There must be at least one, in single
  // precision.
  Matrix<float> TakeVectors() &&;

 private:
  char* data() const { return static_cast<char*>(buffer_.data()); }
  void Append(Input input);
  Status LoadEncodings(SectionReader& reader);
  bool IsWellFormed(size_t i) const;

  InputKind kind_ = InputKind::kVector;
  Precision precision_ = Precision::kSingle;
  Buffer buffer_;
  size_t capacity_ = 0;
  std::vector<uint64_t> ends_;
  std::vector<float> encodings_;
  std::vector<uint64_t> encoding_ends_;  // It stops at the last input that has an encoding.
};

}  // namespace lowdim
