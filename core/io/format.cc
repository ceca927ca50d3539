#include "core/io/format.h"

#include <xxhash.h>

namespace lowdim::format {

Name ToName(std::string_view text) {
  Name name = {};
  text.copy(name.data(), name.size());
  return name;
}

uint64_t Checksum(std::span<const std::byte> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace lowdim::format
