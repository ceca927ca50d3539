#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/io/bytes.h"
#include "core/io/format.h"

namespace lowdim {

struct FullRows;

// Writes a file of named, checksummed sections. The first error sticks and later writes do
// nothing, so a Save method is a plain list of writes and only Finish needs checking.
class SectionWriter {
 public:
  SectionWriter(ByteSink& sink, std::string_view kind);

  // Makes a writer for a dry run, which writes nothing and only tells `visit` of each section.
  explicit SectionWriter(std::function<void(const format::SectionOutline&)> visit)
      : visit_(std::move(visit)) {}

  template <typename T>
  void WriteMatrix(std::string_view name, MatrixView<T> matrix) {
    static_assert(std::is_trivially_copyable_v<T>);
    WriteSection(name, matrix.rows(), matrix.cols() * sizeof(T), std::as_bytes(matrix.values()));
  }

  // Works like WriteMatrix, but leaves the rows out of memory, and tells a dry run so.
  void WriteRowsOfFile(std::string_view name, const FullRows& full);

  template <typename T>
  void WriteList(std::string_view name, const std::vector<T>& values) {
    WriteMatrix(name, MatrixView<T>(values.data(), values.size(), 1));
  }

  template <typename T>
  void WriteValue(std::string_view name, T value) {
    WriteMatrix(name, MatrixView<T>(&value, 1, 1));
  }

  // Writes an enumerator or a bool, as one byte.
  template <typename T>
  void WriteEnum(std::string_view name, T value) {
    WriteValue(name, static_cast<uint8_t>(value));
  }

  // Writes piece(0), piece(1) and so on as one section. It asks for each piece several times.
  void WritePieces(std::string_view name, uint64_t row_bytes, size_t count,
                   const std::function<std::span<const std::byte>(size_t)>& piece);

  // Writes the values of all the lists as one list, with no copy of the whole in memory.
  template <typename List>
  void WriteJoined(std::string_view name, std::span<const List> lists) {
    WritePieces(name, sizeof(typename List::value_type), lists.size(),
                [&](size_t i) { return std::as_bytes(std::span(lists[i])); });
  }

  void WriteString(std::string_view name, std::string_view text);
  void WriteStrings(std::string_view name, std::span<const std::string_view> strings);
  void WriteStrings(std::string_view name, std::span<const std::string> strings) {
    WriteStrings(name, std::vector<std::string_view>(strings.begin(), strings.end()));
  }

  const Status& status() const { return status_; }
  Status Finish();

 private:
  void WriteSection(std::string_view name, uint64_t rows, uint64_t row_bytes,
                    std::span<const std::byte> payload);
  void BeginSection(std::string_view name, uint64_t rows, uint64_t row_bytes, uint64_t checksum);
  void EndSection();
  void Append(std::span<const std::byte> bytes);

  ByteSink* sink_ = nullptr;
  std::function<void(const format::SectionOutline&)> visit_;
  uint64_t offset_ = 0;
  Status status_;
};

}  // namespace lowdim
