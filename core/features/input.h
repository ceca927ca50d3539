// Inputs as they came, before a featurizer has seen them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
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
enum class InputKind : uint8_t { kVector, kSparse, kText, kImage };

// "vector", "sparse", "text" or "image", as the field of a record is named.
std::string_view NameOf(InputKind kind);

// The bytes of one input, which something else owns: floats, sparse entries, UTF-8 or an image
// file. Its model knows which.
class Input {
 public:
  Input() = default;
  template <typename Values>
    requires std::convertible_to<const Values&, std::span<const float>> ||
             std::convertible_to<const Values&, SparseRow>
  Input(const Values& values)  // NOLINT(google-explicit-constructor): a view, like std::span.
      : bytes_(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()) {}
  explicit Input(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }
  std::span<const float> vector() const { return As<float>(); }
  SparseRow sparse() const { return As<SparseEntry>(); }

 private:
  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  std::string_view bytes_;
};

// Inputs of one kind, back to back. Dense vectors all have one length.
class InputList {
 public:
  InputList() = default;
  explicit InputList(InputKind kind) : kind_(kind) {}
  explicit InputList(MatrixView<float> vectors);

  // Checks that numbers are finite, sparse entries are in order, and text is UTF-8.
  static StatusOr<InputList> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  InputKind kind() const { return kind_; }
  size_t size() const { return ends_.size(); }
  std::string_view bytes() const { return {data(), ends_.empty() ? 0 : ends_.back()}; }
  Input operator[](size_t i) const;

  // Room for this many bytes in all. What stays unused takes no real memory.
  void Reserve(size_t bytes);
  void Add(Input input);

  // Dense vectors as a matrix in the same memory. Needs at least one.
  Matrix<float> TakeVectors() &&;

 private:
  char* data() const { return static_cast<char*>(buffer_.data()); }
  bool IsWellFormed(size_t i) const;

  InputKind kind_ = InputKind::kVector;
  Buffer buffer_;
  size_t capacity_ = 0;
  std::vector<uint64_t> ends_;
};

}  // namespace lowdim
