#pragma once

#include <cstddef>
#include <limits>

#include "core/base/status.h"

namespace lowdim {

// What a fit may still take. Each step claims its estimate before it allocates,
// so that a small request cannot ask for more memory than there is.
class MemoryBudget {
 public:
  MemoryBudget() = default;
  explicit MemoryBudget(size_t bytes) : total_(bytes), left_(bytes) {}

  // The budget that remains for later steps, or RESOURCE_EXHAUSTED.
  StatusOr<MemoryBudget> After(size_t bytes) const {
    if (bytes > left_) {
      constexpr double kMebibyte = 1 << 20;
      return Error(StatusCode::kResourceExhausted,
                   "the fit needs an estimated {:.1f} MiB of memory or more, and may have {:.1f}",
                   (total_ - left_) / kMebibyte + bytes / kMebibyte, total_ / kMebibyte);
    }
    MemoryBudget rest = *this;
    rest.left_ -= bytes;
    return rest;
  }

  // For each of several steps that run at once.
  MemoryBudget SharedBy(size_t steps) const {
    MemoryBudget share = *this;
    share.left_ /= steps;
    return share;
  }

 private:
  size_t total_ = std::numeric_limits<size_t>::max();
  size_t left_ = total_;
};

}  // namespace lowdim
