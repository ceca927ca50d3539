#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "core/base/matrix.h"

namespace lowdim {

struct Neighbor {
  float squared_distance;
  RowId row;

  friend bool operator==(const Neighbor&, const Neighbor&) = default;
  friend bool operator<(const Neighbor& a, const Neighbor& b) {
    return std::tie(a.squared_distance, a.row) < std::tie(b.squared_distance, b.row);
  }
};

// Returns the row numbers of the first `count` neighbours.
inline std::vector<RowId> RowsOf(std::span<const Neighbor> neighbors, size_t count) {
  std::vector<RowId> rows(std::min(count, neighbors.size()));
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = neighbors[i].row;
  return rows;
}

// Returns the `count` nearest of these, and any that tie with the last, nearest first.
inline std::vector<Neighbor> Nearest(std::vector<Neighbor> all, size_t count) {
  std::sort(all.begin(), all.end());
  while (all.size() > count && all.back().squared_distance > all[count - 1].squared_distance)
    all.pop_back();
  return all;
}

// How hard an approximate search tries.
struct Effort {
  // A rough search is for a wide neighbourhood, of which only the nearest must all be found.
  bool is_rough = false;
  // This is the share of the true neighbours to find, on average. By default it is about 0.99.
  std::optional<double> recall = std::nullopt;
};

// This says what becomes of rows that are as near as the last one wanted.
enum class Ties : uint8_t {
  kKeep,      // They are returned too, for a caller that has a rule of its own.
  kLowerRow,  // The lower row number wins.
};

// Collects the `count` >= 1 nearest of the rows offered.
class NearestSet {
 public:
  explicit NearestSet(size_t count, Ties ties = Ties::kKeep)
      : count_(count), ties_(ties), prune_at_(2 * count) {}

  // Rows beyond this squared distance need not be offered.
  float bound() const { return bound_; }

  void Offer(float squared_distance, size_t row) {
    if (squared_distance > bound_) return;
    kept_.push_back({squared_distance, static_cast<RowId>(row)});
    if (kept_.size() >= prune_at_) Prune();
  }

  // Returns the rows that were kept, nearest first.
  std::vector<Neighbor> Take() && {
    if (kept_.size() > count_) Prune();
    std::sort(kept_.begin(), kept_.end());
    return std::move(kept_);
  }

 private:
  void Prune() {
    const auto last = kept_.begin() + static_cast<ptrdiff_t>(count_ - 1);
    std::nth_element(kept_.begin(), last, kept_.end());
    bound_ = last->squared_distance;
    if (ties_ == Ties::kLowerRow) kept_.resize(count_);
    std::erase_if(kept_, [&](const Neighbor& kept) { return kept.squared_distance > bound_; });
    prune_at_ = 2 * kept_.size();
  }

  size_t count_;
  Ties ties_;
  size_t prune_at_;
  float bound_ = std::numeric_limits<float>::infinity();
  std::vector<Neighbor> kept_;
};

}  // namespace lowdim
