// An encoding is the vectors that stand for a text or an image: one of the user's own, or an
// encoder's for each passage. It is made before the input reaches the core and is stored with it,
// so no replay, replica, refit or fold runs an encoder again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lowdim {

struct EncodingRules {
  size_t size = 0;  // This is the length of each vector, or 0 if the inputs have no encodings.

  // The rest is set only if an encoder makes the vectors.
  std::string encoder = {};
  uint64_t checksum = 0;     // It covers each of the encoder's files that shapes a vector.
  size_t passage_bytes = 0;  // A text is encoded in passages of at most this size.

  bool operator==(const EncodingRules&) const = default;
};

}  // namespace lowdim
