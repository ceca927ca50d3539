// The headers of NumPy's .npy and of IDX, the format of MNIST, and the values that follow them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/cli/input/byte_stream.h"

namespace lowdim::cli {

struct ElementType {
  char kind = 'f';  // NumPy's letters are used: f, i, u, b, and S or U for strings.
  size_t bytes = 4;
  bool big_endian = false;

  bool is_text() const { return kind == 'S' || kind == 'U'; }
  // `raw` holds values.size() numbers. One beyond the range of a float becomes infinite.
  void ToFloats(std::string_view raw, std::span<float> values) const;
  // Reads one number without rounding it.
  long double ToNumber(const char* raw) const;
  bool fits_float() const { return bytes < 4 || (bytes == 4 && kind == 'f'); }
  // `raw` holds one element. NaN gives the empty string.
  std::string ToText(std::string_view raw) const;
};

struct ArrayHeader {
  std::string_view format;
  ElementType type;
  size_t axes = 0;
  size_t rows = 1;     // This is the length of the first axis.
  size_t columns = 1;  // This is the product of the other axes' lengths.
  bool column_major = false;
};

// Reads the header if the stream begins with one, and otherwise reads nothing.
std::optional<ArrayHeader> ReadArrayHeader(ByteStream& stream);

// Reads the next `size` bytes of the array. If they are missing, the Failure names `row`.
std::string_view ReadArrayBytes(ByteStream& stream, size_t size, const ArrayHeader& header,
                                size_t row);
void CheckArrayEnded(ByteStream& stream, const ArrayHeader& header);

}  // namespace lowdim::cli
