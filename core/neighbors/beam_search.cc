#include "core/neighbors/beam_search.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/base/prefetch.h"
#include "core/neighbors/beam_kernels.h"

namespace lowdim {
namespace {

// The set of visited rows. It takes one bit a row, so that it stays in cache. Reset takes time for
// the marked rows only.
class VisitedRows {
 public:
  void Reset(size_t rows) {
    for (const RowId row : std::span(marked_).first(count_)) words_[row / 64] = 0;
    count_ = 0;
    words_.resize(std::max(words_.size(), rows / 64 + 1));
  }

  // Whether a row is new cannot be predicted, so nothing branches on it.
  void Visit(std::span<const RowId> rows) {
    if (marked_.size() < count_ + rows.size()) marked_.resize(2 * (count_ + rows.size()));
    size_t count = count_;
    for (const RowId row : rows) {
      marked_[count] = row;
      count += 1 - ((words_[row / 64] >> (row % 64)) & 1);
      words_[row / 64] |= uint64_t{1} << (row % 64);
    }
    count_ = count;
  }

  // Returns the visited rows in the order of their visits.
  std::span<const RowId> all() const { return std::span(marked_).first(count_); }

 private:
  std::vector<uint64_t> words_;
  std::vector<RowId> marked_;
  size_t count_ = 0;
};

// The best rows so far, in order, each marked once its links have been followed.
class Beam {
 public:
  void Reset(size_t width) {
    const size_t size = (width + kKeysPerGroup - 1) / kKeysPerGroup * kKeysPerGroup;
    if (storage_.cols() < size) storage_ = {1, size};
    keys_ = storage_[0].first(size);
    std::ranges::fill(keys_, std::bit_cast<double>(kEmpty));
    width_ = width;
    next_ = 0;
  }

  // Keeps the rows that are among the best. Returns those that were at least in the running.
  std::span<const RowId> Offer(std::span<const RowId> rows, std::span<const float> distances) {
    if (offered_.size() < rows.size()) {
      offered_.resize(rows.size());
      offered_rows_.resize(rows.size());
    }
    const uint64_t bound = KeyAt(width_ - 1);
    size_t count = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint64_t key = KeyOf(distances[i], rows[i]);
      offered_[count] = std::bit_cast<double>(key);
      offered_rows_[count] = rows[i];
      count += key < bound ? 1 : 0;
    }
    if (count > 0) next_ = std::min(next_, InsertKeys(std::span(offered_).first(count), keys_));
    return std::span(offered_rows_).first(count);
  }

  // On a new level, every row has links that are not yet followed.
  void Restart() {
    for (size_t i = 0; i < keys_.size() && KeyAt(i) != kEmpty; ++i)
      keys_[i] = std::bit_cast<double>(KeyAt(i) & ~kFollowed);
    next_ = 0;
  }

  // Marks and returns the nearest row whose links are not yet followed, if it is among the best
  // `count`. Otherwise it returns kNone.
  RowId Next(size_t count) {
    const size_t end = std::min(count, width_);
    while (next_ < end && (KeyAt(next_) & kFollowed) != 0) ++next_;
    if (next_ >= end) return kNone;
    keys_[next_] = std::bit_cast<double>(KeyAt(next_) | kFollowed);
    return NeighborOf(KeyAt(next_++)).row;
  }

  std::vector<Neighbor> Neighbors() const {
    std::vector<Neighbor> neighbors;
    neighbors.reserve(width_);
    for (size_t i = 0; i < width_ && KeyAt(i) != kEmpty; ++i)
      neighbors.push_back(NeighborOf(KeyAt(i)));
    return neighbors;
  }

 private:
  // A key is the distance's leading 29 bits, the row's 32, and kFollowed, so it sorts as its
  // neighbour does. So does the double with those bits, and every kind of SIMD can compare doubles.
  static constexpr uint64_t kFollowed = 1;
  static constexpr uint64_t kEmpty = (uint64_t{1} << 62) | kFollowed;

  static uint64_t KeyOf(float distance, RowId row) {
    return uint64_t{std::bit_cast<uint32_t>(distance) >> 2} << 33 | uint64_t{row} << 1;
  }
  static Neighbor NeighborOf(uint64_t key) {
    return {std::bit_cast<float>(static_cast<uint32_t>(key >> 33 << 2)),
            static_cast<RowId>(key >> 1)};
  }
  uint64_t KeyAt(size_t place) const { return std::bit_cast<uint64_t>(keys_[place]); }

  Matrix<double> storage_;
  std::span<double> keys_;
  size_t width_ = 0;
  size_t next_ = 0;
  std::vector<double> offered_;
  std::vector<RowId> offered_rows_;
};

}  // namespace

std::vector<Neighbor> BeamSearch(const HnswGraph& graph, const DistanceComputer& distances,
                                 const BeamOptions& options) {
  constexpr size_t kListBytes = 128;
  thread_local std::vector<float> thread_measures;
  std::vector<float>& measures = thread_measures;
  thread_local VisitedRows thread_visited;
  thread_local Beam thread_beam;
  VisitedRows& visited = thread_visited;
  Beam& beam = thread_beam;
  visited.Reset(graph.rows());
  beam.Reset(options.width);
  visited.Visit(options.excluded);

  // Each wait for memory takes as long as a step. So a row is chosen in one step, its links are
  // read and their rows fetched in the next, and those are measured in the third.
  size_t measured = visited.all().size();
  const auto fetch = [&](std::span<const RowId> linked) {
    const size_t before = visited.all().size();
    visited.Visit(linked);
    distances.Prefetch(visited.all().subspan(before));
  };
  const auto measure_up_to = [&](size_t end) {
    const std::span<const RowId> rows = visited.all().first(end).subspan(measured);
    if (measures.size() < rows.size()) measures.resize(rows.size());
    distances.Measure(rows, measures.data());
    for (const RowId row : beam.Offer(rows, measures)) Prefetch(graph.ListAt(row, 0), kListBytes);
    measured = end;
  };
  const auto reach = [&](std::span<const RowId> linked) {
    fetch(linked);
    measure_up_to(visited.all().size());
  };
  // A row that was reached on one level lies on all lower ones, so one beam serves throughout.
  const auto explore = [&](size_t level, size_t followed) {
    beam.Restart();
    for (RowId chosen = kNone;;) {
      const RowId waiting = std::exchange(chosen, beam.Next(followed));
      const size_t fetched = visited.all().size();
      if (waiting == kNone && chosen == kNone && measured == fetched) return;
      if (waiting != kNone) fetch(graph.Links(waiting, level));
      measure_up_to(fetched);
    }
  };

  if (options.descends) {
    const RowId entry = graph.entry();
    reach(std::span(&entry, 1));
    for (size_t level = graph.LevelOf(entry); level > 0; --level) {
      if (std::ranges::count(options.excluded, entry) > 0) reach(graph.Links(entry, level));
      explore(level, options.descent_width);
    }
  }
  if (options.hint != kNone) reach(graph.Links(options.hint, 0));
  explore(0, options.width);
  return beam.Neighbors();
}

}  // namespace lowdim
