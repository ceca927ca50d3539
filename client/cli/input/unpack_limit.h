#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "client/cli/failure.h"

namespace lowdim::cli {

// Bounds what a compressed file may unpack to, so that a small one cannot take all memory and time.
// Real data seldom shrinks a hundredfold.
struct UnpackLimit {
  std::optional<uint64_t> given = std::nullopt;

  uint64_t For(uint64_t packed_bytes) const {
    return given.value_or(std::max<uint64_t>(64 << 20, 250 * packed_bytes));
  }

  // The size is a double, since it may be a product of numbers that a file claims.
  void Check(double unpacked_bytes, uint64_t packed_bytes) const {
    if (unpacked_bytes <= static_cast<double>(For(packed_bytes))) return;
    throw Failure("it unpacks to more than {} bytes{}; --max-unpacked-bytes raises that limit",
                  For(packed_bytes), given ? "" : ", which is over 250 times its size");
  }
};

}  // namespace lowdim::cli
