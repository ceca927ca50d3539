#include "core/neighbors/rerank.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/kernels.h"
#include "core/base/prefetch.h"

namespace lowdim {
namespace {

// Fewer errors than this would say little about their deviation.
constexpr size_t kFewestMeasured = 8;

// The mean and the deviation of the errors, by Welford's method.
class Errors {
 public:
  void Add(double error) {
    const double before = error - mean_;
    mean_ += before / static_cast<double>(++count_);
    squares_ += before * (error - mean_);
  }

  double mean() const { return mean_; }
  double deviation() const { return std::sqrt(squares_ / static_cast<double>(count_)); }

  // Returns whether they are as large as the distances themselves, up to this one.
  bool Swamp(Neighbor farthest) const {
    return std::abs(mean_) + 2 * deviation() > 0.6 * farthest.squared_distance;
  }

 private:
  size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

std::vector<Neighbor> ScanInFull(const FullRows& full, std::span<const float> query, size_t count) {
  NearestSet nearest(count);
  std::vector<float> scratch;
  for (size_t row = 0; row < full.rows.rows(); ++row)
    nearest.Offer(SquaredDistance(query.data(), full.Read(row, 1, scratch).data(), query.size()),
                  row);
  return std::move(nearest).Take();
}

}  // namespace

Reranked Rerank(std::span<const Neighbor> candidates, const FullRows& full,
                std::span<const float> query, size_t count, double margin) {
  // Once a row's first lines are asked for, the processor fetches the rest by itself.
  constexpr size_t kAhead = 3;
  constexpr size_t kPrefetchedBytes = 256;
  const auto prefetch = [&](size_t i) {
    if (i < candidates.size() && full.file == nullptr)
      Prefetch(full.rows[candidates[i].row], kPrefetchedBytes);
  };
  for (size_t i = 0; i < kAhead; ++i) prefetch(i);
  std::vector<float> scratch;
  Reranked result;
  result.measured.reserve(std::min(candidates.size(), 2 * count + kFewestMeasured));
  std::vector<float> nearest;  // This is a heap of the `count` least distances.
  nearest.reserve(result.measured.capacity());
  const size_t sample = std::max(count, kFewestMeasured);
  Errors errors;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const auto [estimate, row] = candidates[i];
    if (i >= sample && estimate + errors.mean() - margin * errors.deviation() > nearest.front())
      return result;
    prefetch(i + kAhead);
    const float distance =
        SquaredDistance(query.data(), full.Read(row, 1, scratch).data(), query.size());
    result.measured.push_back({distance, row});
    errors.Add(double{distance} - estimate);
    nearest.push_back(distance);
    std::ranges::push_heap(nearest);
    if (nearest.size() > count) {
      std::ranges::pop_heap(nearest);
      nearest.pop_back();
    }
    if (i + 1 == sample && errors.Swamp(std::ranges::max(result.measured, std::less<Neighbor>()))) {
      result.is_blind = true;
      return result;
    }
  }
  result.wants_more = true;
  return result;
}

std::vector<Neighbor> ScanAndRerank(const DistanceComputer& estimates, const FullRows& full,
                                    std::span<const float> query, size_t count) {
  constexpr size_t kBlock = 256;
  constexpr double kSafeMargin = 5;
  const size_t rows = full.rows.rows();
  // Errors are not quite bell-shaped, so more rows are asked for than are wanted.
  const size_t asked = 2 * count + kFewestMeasured;
  std::array<RowId, kBlock> block = {};
  std::array<float, kBlock> distances = {};
  for (size_t kept = 8 * asked;; kept *= 16) {
    NearestSet best(kept, Ties::kLowerRow);
    for (size_t first = 0; first < rows; first += kBlock) {
      const size_t size = std::min(kBlock, rows - first);
      std::iota(block.begin(), block.end(), first);
      estimates.Measure(std::span(block).first(size), distances.data());
      for (size_t i = 0; i < size; ++i) best.Offer(distances[i], first + i);
    }
    const Reranked reranked = Rerank(std::move(best).Take(), full, query, asked, kSafeMargin);
    if (reranked.is_blind) return ScanInFull(full, query, count);
    if (!reranked.wants_more || kept >= rows) return Nearest(reranked.measured, count);
  }
}

}  // namespace lowdim
