#include "client/cli/input/matrix/array_header.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/stubs/strutil.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <type_traits>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kMaxColumns = size_t{1} << 28;

std::string_view ReadHeaderBytes(ByteStream& stream, size_t size) {
  const std::string_view bytes = stream.Read(size);
  if (bytes.size() < size) throw Failure("the file is cut short in its header");
  return bytes;
}

size_t ReadUnsigned(ByteStream& stream, size_t size, std::endian order) {
  const std::string_view bytes = ReadHeaderBytes(stream, size);
  size_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[order == std::endian::big ? i : size - 1 - i]);
  }
  return value;
}

void SetShape(const std::vector<size_t>& shape, ArrayHeader& header) {
  header.axes = shape.size();
  header.rows = shape.empty() ? 1 : shape[0];
  for (size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 || shape[axis] > kMaxColumns / header.columns) {
      throw Failure("the array's rows must have from 1 to {} values", kMaxColumns);
    }
    header.columns *= shape[axis];
  }
}

// The header is a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
std::string_view ValueOf(std::string_view dict, std::string_view key, char last) {
  const size_t at = dict.find(key);
  const size_t begin = dict.find_first_not_of("': ", at == dict.npos ? at : at + key.size());
  if (begin == dict.npos) throw Failure("the .npy header has no {}", key);
  return dict.substr(begin, dict.find(last, begin) - begin);
}

ElementType ParseNpyType(std::string_view descr) {
  if (descr.starts_with('['))
    throw Failure("the array has named fields; save a plain array of numbers");
  ElementType type;
  uint32_t size = 0;
  if (descr.size() >= 3 && absl::SimpleAtoi(std::string(descr.substr(2)), &size) && size > 0) {
    type = {.kind = descr[1], .bytes = size, .big_endian = descr[0] == '>'};
    if (type.kind == 'U') type.bytes *= sizeof(uint32_t);
    const bool is_integer = type.kind == 'i' || type.kind == 'u' || type.kind == 'b';
    const bool is_number = is_integer || (type.kind == 'f' && size > 1);
    if (type.is_text() || (is_number && size <= 8 && std::has_single_bit(size))) return type;
  }
  throw Failure(
      "the array's dtype {} cannot be read; save it as astype(float), or labels as astype(str)",
      Quoted(descr));
}

ArrayHeader ReadNpyHeader(ByteStream& stream) {
  stream.Read(kNpyMagic.size());
  const char major_version = ReadHeaderBytes(stream, 2)[0];
  const size_t length = ReadUnsigned(stream, major_version == 1 ? 2 : 4, std::endian::little);
  const std::string dict(ReadHeaderBytes(stream, length));
  ArrayHeader header{.format = "NumPy array",
                     .type = ParseNpyType(ValueOf(dict, "descr", '\'')),
                     .column_major = ValueOf(dict, "fortran_order", ',').starts_with("True")};
  std::vector<size_t> shape;
  const std::string sizes(ValueOf(dict, "shape", ')'));
  for (const auto size : absl::StrSplit(sizes, absl::ByAnyChar("(,L"), absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(size, &shape.emplace_back())) throw Failure("the .npy shape is damaged");
  }
  SetShape(shape, header);
  return header;
}

// An IDX file begins with two zero bytes, the code of its element type and its number of axes.
std::optional<ElementType> IdxType(std::string_view magic) {
  static const std::map<char, ElementType> types = {{0x08, {'u', 1, true}}, {0x09, {'i', 1, true}},
                                                    {0x0B, {'i', 2, true}}, {0x0C, {'i', 4, true}},
                                                    {0x0D, {'f', 4, true}}, {0x0E, {'f', 8, true}}};
  if (magic.size() < 4 || magic[0] != 0 || magic[1] != 0) return std::nullopt;
  const auto type = types.find(magic[2]);
  return type == types.end() ? std::nullopt : std::optional(type->second);
}

// Holds an IEEE 754 half-precision float, which NumPy calls float16.
struct Half {
  uint16_t bits;

  explicit operator float() const {
    const int exponent = bits >> 10 & 0x1F;
    const auto fraction = static_cast<float>(bits & 0x3FF);
    float size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 0x1F) size = fraction == 0 ? INFINITY : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
  }
};

template <typename T>
T Load(const char* raw, bool big_endian) {
  std::array<char, sizeof(T)> bytes;
  std::memcpy(bytes.data(), raw, sizeof(T));
  if (big_endian) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

// Calls `use` with a value of the C++ type that stands for the element type.
template <typename Use>
auto WithNumberType(const ElementType& type, const Use& use) {
  const bool is_signed = type.kind == 'i';
  if (type.kind == 'f' && type.bytes == 2) return use(Half{});
  if (type.kind == 'f') return type.bytes == 4 ? use(float{}) : use(double{});
  if (type.bytes == 1) return is_signed ? use(int8_t{}) : use(uint8_t{});
  if (type.bytes == 2) return is_signed ? use(int16_t{}) : use(uint16_t{});
  if (type.bytes == 4) return is_signed ? use(int32_t{}) : use(uint32_t{});
  return is_signed ? use(int64_t{}) : use(uint64_t{});
}

std::string FromUtf32(std::string_view raw, bool big_endian) {
  std::string text;
  for (size_t at = 0; at < raw.size(); at += sizeof(uint32_t)) {
    std::array<char, 4> encoded = {};
    text.append(encoded.data(), google::protobuf::EncodeAsUTF8Char(
                                    Load<uint32_t>(&raw[at], big_endian), encoded.data()));
  }
  return text;
}

}  // namespace

void ElementType::ToFloats(std::string_view raw, std::span<float> values) const {
  WithNumberType(*this, [&]<typename T>(T /*tag*/) {
    const bool swap = big_endian;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>(Load<T>(raw.data() + i * sizeof(T), swap));
    }
  });
}

long double ElementType::ToNumber(const char* raw) const {
  return WithNumberType(*this, [&]<typename T>(T /*tag*/) -> long double {
    using Exact = std::conditional_t<std::is_same_v<T, Half>, float, T>;
    return static_cast<Exact>(Load<T>(raw, big_endian));
  });
}

std::string ElementType::ToText(std::string_view raw) const {
  if (is_text()) {
    std::string text = kind == 'U' ? FromUtf32(raw, big_endian) : std::string(raw);
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
  }
  return WithNumberType(*this, [&]<typename T>(T /*tag*/) {
    using Printed = std::conditional_t<std::is_same_v<T, Half>, float, T>;
    const auto value = static_cast<Printed>(Load<T>(raw.data(), big_endian));
    return std::isnan(value) ? std::string() : fmt::format("{}", value);
  });
}

std::optional<ArrayHeader> ReadArrayHeader(ByteStream& stream) {
  if (stream.Peek(kNpyMagic.size()) == kNpyMagic) return ReadNpyHeader(stream);
  const std::optional<ElementType> type = IdxType(stream.Peek(4));
  if (!type) return std::nullopt;
  ArrayHeader header{.format = "IDX array", .type = *type};
  std::vector<size_t> shape(static_cast<uint8_t>(stream.Read(4)[3]));
  for (size_t& size : shape) size = ReadUnsigned(stream, 4, std::endian::big);
  SetShape(shape, header);
  return header;
}

std::string_view ReadArrayBytes(ByteStream& stream, size_t size, const ArrayHeader& header,
                                size_t row) {
  const std::string_view bytes = stream.Read(size);
  if (bytes.size() == size) return bytes;
  throw Failure("the file is cut short: its header promises {}, and it holds {}",
                Counted(header.rows, "row"), row);
}

void CheckArrayEnded(ByteStream& stream, const ArrayHeader& header) {
  if (stream.Peek(1).empty()) return;
  throw Failure("more data follows the {} that the header promises", Counted(header.rows, "row"));
}

}  // namespace lowdim::cli
