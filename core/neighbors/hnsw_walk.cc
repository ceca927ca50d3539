#include "core/neighbors/hnsw_walk.h"

#include <algorithm>
#include <cstdint>

#include "core/base/kernels.h"
#include "core/base/sparse_rows.h"

namespace lowdim {
namespace {

// Following only the best row on each upper level can end on the wrong layer of a folded sheet.
constexpr size_t kDescentWidth = 8;

// One bit a row, so that it stays in cache. Reset takes time for the marked rows only.
class VisitedRows {
 public:
  void Reset(size_t rows) {
    for (const RowId row : marked_) bits_[row] = false;
    marked_.clear();
    if (bits_.size() < rows) bits_.resize(rows);
  }

  void Visit(RowId row) {
    if (bits_[row]) return;
    marked_.push_back(row);
    bits_[row] = true;
  }

  // Marks the rows, and returns those that are new. The result is valid until the next call.
  std::span<const RowId> VisitAll(std::span<const RowId> rows) {
    const size_t before = marked_.size();
    for (const RowId row : rows) Visit(row);
    return std::span(marked_).subspan(before);
  }

 private:
  std::vector<bool> bits_;
  std::vector<RowId> marked_;
};

// The best rows so far, in order, each marked once its links have been followed.
class Beam {
 public:
  explicit Beam(size_t width) : width_(width) { entries_.reserve(width + 1); }

  void Offer(Neighbor neighbor) {
    if (entries_.size() == width_ && !(neighbor < entries_.back().neighbor)) return;
    const auto place = std::partition_point(entries_.begin(), entries_.end(),
                                            [&](const Entry& e) { return e.neighbor < neighbor; });
    next_ = std::min<size_t>(next_, place - entries_.begin());
    entries_.insert(place, {.neighbor = neighbor});
    if (entries_.size() > width_) entries_.pop_back();
  }

  // On a new level, every row has links that are not yet followed.
  void Restart() {
    for (Entry& entry : entries_) entry.followed = false;
    next_ = 0;
  }

  // The nearest row whose links are not yet followed, if it is among the best `count`, or kNone.
  RowId Next(size_t count) {
    while (next_ < entries_.size() && entries_[next_].followed) ++next_;
    if (next_ >= std::min(count, entries_.size())) return kNone;
    entries_[next_].followed = true;
    return entries_[next_].neighbor.row;
  }

  std::vector<Neighbor> Neighbors() const {
    std::vector<Neighbor> neighbors(entries_.size());
    std::ranges::transform(entries_, neighbors.begin(), &Entry::neighbor);
    return neighbors;
  }

 private:
  struct Entry {
    Neighbor neighbor;
    bool followed = false;
  };

  size_t width_;
  size_t next_ = 0;
  std::vector<Entry> entries_;
};

template <typename T>
void Prefetch(std::span<const T> row, size_t bytes) {
  constexpr size_t kCacheLine = 64;
  for (size_t at = 0; at < std::min(bytes, row.size_bytes()); at += kCacheLine) {
    __builtin_prefetch(row.data() + at / sizeof(T));
  }
}

template <typename T>
float Between(std::span<const T> a, std::span<const T> b) {
  return SquaredDistance(a.data(), b.data(), a.size());
}

float Between(SparseRow a, SparseRow b) { return SquaredDistance(a, b); }

// Calls `take` with the distance to each row, fetching ahead so that cache misses overlap.
template <typename Rows, typename Take>
void Measure(Rows rows, decltype(rows[0]) query, std::span<const RowId> chosen, const Take& take) {
  for (const RowId row : chosen) Prefetch(rows[row], 128);
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (i + 1 < chosen.size()) Prefetch(rows[chosen[i + 1]], 1024);
    take(Neighbor{Between(query, rows[chosen[i]]), chosen[i]});
  }
}

}  // namespace

template <typename Rows>
std::vector<Neighbor> Walk(const HnswGraph& graph, Rows rows, decltype(rows[0]) query,
                           const WalkOptions& options) {
  thread_local VisitedRows visited;
  visited.Reset(rows.rows());
  if (options.excluded != kNone) visited.Visit(options.excluded);
  Beam beam(options.width);
  const auto reach = [&](std::span<const RowId> linked) {
    Measure(rows, query, visited.VisitAll(linked), [&](Neighbor found) { beam.Offer(found); });
  };
  // A row that was reached on one level lies on all lower ones, so one beam serves throughout.
  const auto explore = [&](size_t level, size_t followed) {
    beam.Restart();
    for (RowId row = beam.Next(followed); row != kNone; row = beam.Next(followed)) {
      reach(graph.Links(row, level));
    }
  };

  const RowId entry = graph.entry();
  reach(std::span(&entry, 1));
  for (size_t level = graph.LevelOf(entry); level > 0; --level) {
    if (entry == options.excluded) reach(graph.Links(entry, level));
    explore(level, kDescentWidth);
  }
  if (options.hint != kNone) reach(graph.Links(options.hint, 0));
  explore(0, options.width);
  return beam.Neighbors();
}

template std::vector<Neighbor> Walk(const HnswGraph&, MatrixView<float>, std::span<const float>,
                                    const WalkOptions&);
template std::vector<Neighbor> Walk(const HnswGraph&, MatrixView<uint8_t>, std::span<const uint8_t>,
                                    const WalkOptions&);
template std::vector<Neighbor> Walk(const HnswGraph&, SparseView, SparseRow, const WalkOptions&);

}  // namespace lowdim
