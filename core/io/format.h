// The layout that SectionWriter and SectionReader share. docs/storage.md describes it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

struct XXH3_state_s;

namespace lowdim::format {

static_assert(std::endian::native == std::endian::little, "files hold little-endian numbers");
static_assert(sizeof(size_t) == sizeof(uint64_t), "files hold sizes as 64-bit numbers");

inline constexpr uint64_t kVersion = 2;
inline constexpr std::array<char, 8> kMagic = {'\x89', 'L', 'O', 'W', 'D', 'I', 'M', '\n'};
inline constexpr size_t kAlignment = 64;
// Dense rows of this size are mapped, where the file allows it.
inline constexpr size_t kMinMappedBytes = 16 << 20;
inline constexpr std::string_view kEndSection = "end";

using Name = std::array<char, 32>;

struct FileHeader {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kVersion;
  Name kind = {};
  uint64_t reserved = 0;
  uint64_t header_checksum = 0;
};

struct SectionHeader {
  Name name = {};
  uint64_t rows = 0;
  uint64_t row_bytes = 0;
  uint64_t payload_checksum = 0;
  uint64_t header_checksum = 0;
};

static_assert(sizeof(FileHeader) == kAlignment && sizeof(SectionHeader) == kAlignment);

// What is known of a section without reading it.
struct SectionOutline {
  std::string_view name;
  uint64_t rows = 0;
  uint64_t row_bytes = 0;
  bool is_set = false;      // This is true of a single non-zero byte, such as a flag that is on.
  bool is_in_file = false;  // This is true of rows that are read from their file when needed.
};

Name ToName(std::string_view text);

uint64_t Checksum(std::span<const std::byte> bytes, uint64_t seed = 0);

// Computes Checksum with a seed of 0, for bytes that come in pieces.
class RunningChecksum {
 public:
  RunningChecksum();
  void Add(std::span<const std::byte> bytes);
  uint64_t value() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

// The checksum is seeded with the header's place in the file, so that a section which moved is
// noticed too.
template <typename Header>
uint64_t HeaderChecksum(const Header& header, uint64_t offset) {
  return Checksum(std::as_bytes(std::span(&header, 1)).first(offsetof(Header, header_checksum)),
                  offset);
}

inline size_t PaddingAfter(uint64_t bytes) {
  return (kAlignment - bytes % kAlignment) % kAlignment;
}

}  // namespace lowdim::format
