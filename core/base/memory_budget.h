#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>
#include <utility>

#include "core/base/status.h"

namespace lowdim {

inline double InMebibytes(size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

// The memory that some work may still take. Each step claims its estimate before it allocates, so
// that a small request cannot ask for more memory than there is.
class MemoryBudget {
 public:
  // This callback receives each new total, from any thread. It may wait for the memory, or refuse
  // it.
  using OnClaim = std::function<Status(size_t total)>;

  MemoryBudget() = default;
  explicit MemoryBudget(size_t bytes, OnClaim on_claim = nullptr)
      : total_(bytes), on_claim_(std::move(on_claim)) {}

  // Returns whether `bytes` would fit, so that a caller can choose an algorithm. It claims nothing,
  // so the choice does not depend on other work.
  bool Allows(size_t bytes) const { return bytes <= (total_ - used_) / sharers_; }

  // Claims `bytes`, and returns the budget that remains for later steps, or RESOURCE_EXHAUSTED.
  StatusOr<MemoryBudget> Claim(size_t bytes) const {
    if (!Allows(bytes)) {
      return Error(StatusCode::kResourceExhausted,
                   "the work needs an estimated {:.1f} MiB of memory or more, and may have {:.1f}",
                   InMebibytes(used_) + sharers_ * InMebibytes(bytes), InMebibytes(total_));
    }
    MemoryBudget rest = *this;
    rest.used_ += sharers_ * bytes;
    if (on_claim_) LOWDIM_RETURN_IF_ERROR(on_claim_(rest.used_));
    return rest;
  }

  // Returns the budget for each of `steps` steps that run at once.
  MemoryBudget SharedBy(size_t steps) const {
    MemoryBudget share = *this;
    share.sharers_ *= steps;
    return share;
  }

 private:
  size_t total_ = std::numeric_limits<size_t>::max();
  size_t used_ = 0;
  size_t sharers_ = 1;
  OnClaim on_claim_;
};

// Counts memory against a budget when the amount shows only as the work goes on. It is thread-safe.
class MemoryTally {
 public:
  explicit MemoryTally(MemoryBudget budget) : budget_(std::move(budget)) {}

  Status Add(size_t bytes) { return budget_.Claim(sum_ += bytes).status(); }
  void Subtract(size_t bytes) { sum_ -= bytes; }
  size_t sum() const { return sum_; }

 private:
  const MemoryBudget budget_;
  std::atomic<size_t> sum_ = 0;
};

}  // namespace lowdim
