#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/finite.h"
#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/io/bytes.h"
#include "core/io/row_file.h"

namespace lowdim {

// Strings that have passed their checksum, and are read one at a time so that they are never in
// memory twice. Their file must outlive this.
class StringStream {
 public:
  size_t left() const { return lengths_.size() - next_; }

  // Returns the next string, or DATA_LOSS if it is not UTF-8. At least one must be left.
  StatusOr<std::string> Next();

 private:
  friend class SectionReader;

  const ByteSource* source_ = nullptr;
  std::vector<uint64_t> lengths_;
  size_t next_ = 0;
  uint64_t offset_ = 0;  // This is the file offset of what follows the buffer.
  uint64_t end_ = 0;
  std::string buffer_;
  size_t taken_ = 0;  // This many bytes of the buffer have been consumed.
};

// Reads the sections of a file in the order in which they were written. Every byte is checked, no
// length is believed before it is compared with the file's, and floats must be finite. Damage is
// DATA_LOSS; a file from a newer release is FAILED_PRECONDITION.
class SectionReader {
 public:
  struct Shape {
    size_t rows;
    size_t cols;
  };

  static StatusOr<SectionReader> Open(const ByteSource& source, std::string_view kind);

  // Returns the format that the file was written in.
  uint64_t version() const { return version_; }

  // Returns whether the next section has this name, for those that a file may leave out.
  bool IsNext(std::string_view name) const;

  // The next section, which must have this name, is read in two steps by callers that bring
  // their own memory: its shape, and then exactly that many values. An empty name stands for any.
  StatusOr<Shape> ReadShape(std::string_view name, size_t value_bytes);

  template <typename T>
  Status ReadValues(std::span<T> values) {
    LOWDIM_RETURN_IF_ERROR(ReadPayload(std::as_writable_bytes(values)));
    return CheckFinite<T>(values);
  }

  template <typename T>
  StatusOr<Matrix<T>> ReadMatrix(std::string_view name) {
    LOWDIM_ASSIGN_OR_RETURN(const Shape shape, ReadShape(name, sizeof(T)));
    Matrix<T> matrix(shape.rows, shape.cols);
    LOWDIM_RETURN_IF_ERROR(ReadValues(matrix.values()));
    return matrix;
  }

  // From now on, MapValues leaves large rows in `source`, which must be this reader's.
  void LeaveRowsIn(std::shared_ptr<const ByteSource> source) { shared_source_ = std::move(source); }

  struct MappedRows {
    Matrix<float> rows;
    std::optional<RowFile> file;  // It is set if the rows were left in it.
  };
  // Works like ReadValues, but maps a large matrix if it can. Use it only for values that no index
  // or length depends on, since they would follow a change to the file. `inspect` sees the rows a
  // few at a time before they are checked, which spares it a pass of its own.
  StatusOr<MappedRows> MapValues(Shape shape,
                                 const std::function<void(MatrixView<float>)>& inspect);

  // Skips sections, unchecked, until the next has this name.
  Status SkipTo(std::string_view name);
  uint64_t offset() const { return offset_; }

  template <typename T>
  StatusOr<std::vector<T>> ReadList(std::string_view name) {
    LOWDIM_ASSIGN_OR_RETURN(const Shape shape, ReadShape(name, sizeof(T)));
    std::vector<T> values(shape.rows * shape.cols);
    LOWDIM_RETURN_IF_ERROR(ReadValues(std::span(values)));
    return values;
  }

  // Reads one value, which must lie in [low, high].
  template <typename T>
  StatusOr<T> ReadValue(std::string_view name, T low, T high) {
    LOWDIM_ASSIGN_OR_RETURN(const std::vector<T> values, ReadList<T>(name));
    if (values.size() != 1 || values[0] < low || values[0] > high) {
      return Damaged("is out of range");
    }
    return values[0];
  }

  // Reads an enumerator up to `last`, or a bool.
  template <typename T>
  StatusOr<T> ReadEnum(std::string_view name, T last) {
    LOWDIM_ASSIGN_OR_RETURN(const uint8_t value,
                            ReadValue<uint8_t>(name, 0, static_cast<uint8_t>(last)));
    return static_cast<T>(value);
  }

  StatusOr<std::string> ReadString(std::string_view name);
  // Each string must be UTF-8.
  StatusOr<std::vector<std::string>> ReadStrings(std::string_view name);
  StatusOr<StringStream> StreamStrings(std::string_view name);

  // Checks that the file ends here.
  Status Finish();

  // Returns a DATA_LOSS error that names the section read last, for a caller that finds its content
  // wrong.
  Status Damaged(std::string_view problem) const;

 private:
  explicit SectionReader(const ByteSource& source) : source_(&source) {}

  template <typename T>
  Status CheckFinite(std::span<const T> values) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (FindNonFinite(values)) return Damaged("holds a value that is not finite");
    }
    return OkStatus();
  }

  Status ReadPayload(std::span<std::byte> payload);
  Status EndPayload(uint64_t checksum);
  Status ReadBytes(std::span<std::byte> bytes);

  const ByteSource* source_;
  std::shared_ptr<const ByteSource> shared_source_;
  uint64_t version_ = 0;
  uint64_t offset_ = 0;
  std::string section_ = "header";
  uint64_t payload_checksum_ = 0;
};

// Returns `read(reader)`, a Status or a StatusOr, if it has read the whole file.
template <typename Read>
auto ReadFile(const ByteSource& source, std::string_view kind, const Read& read)
    -> std::invoke_result_t<const Read&, SectionReader&> {
  LOWDIM_ASSIGN_OR_RETURN(SectionReader reader, SectionReader::Open(source, kind));
  auto result = read(reader);
  if (result.ok()) LOWDIM_RETURN_IF_ERROR(reader.Finish());
  return result;
}

}  // namespace lowdim
