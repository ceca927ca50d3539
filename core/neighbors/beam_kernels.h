// The inner loop of a beam search, chosen at run time like those of base/kernels.h.
#pragma once

#include <cstddef>
#include <span>

namespace lowdim {

inline constexpr size_t kKeysPerGroup = 16;

// Inserts each of `offered` into the ascending `keys`, whose last falls out each time. `keys` must
// start on a cache line and hold whole groups. Returns a place before which nothing has moved.
size_t InsertKeys(std::span<const double> offered, std::span<double> keys);

}  // namespace lowdim
