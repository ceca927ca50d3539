#include "core/neighbors/hnsw_build.h"

#include <algorithm>
#include <utility>

#include "core/base/random.h"
#include "core/neighbors/beam_search.h"
#include "core/neighbors/hnsw_seed.h"

namespace lowdim {
namespace {

constexpr size_t kBuildWidth = 60;
// The rest of a list is room for links back. A full list is cut well short, or each further link
// would cost another choice.
constexpr size_t kLinksChosen = 24;
// This relaxes the rule for choosing links, as in Vamana. It applies to squared distances.
constexpr float kDetour = 1.1F;
constexpr size_t kRowsPerUpperRow = 32;
constexpr size_t kMinSeeds = 512;
// Rows of one batch cannot choose each other, so a batch is a small part of the graph.
constexpr size_t kRowsPerNewRow = 16;
constexpr size_t kMaxBatchRows = 1 << 14;

// The earliest rows get the highest levels. An early row gains long links on every level, and a
// descent passes through just such rows. With levels drawn at random it would often stick on the
// wrong layer of a rolled sheet, and the rows added there would form islands.
std::vector<uint8_t> LevelsOf(std::span<const RowId> order) {
  std::vector<uint8_t> levels(order.size());
  for (size_t above = order.size() / kRowsPerUpperRow; above > 0; above /= kRowsPerUpperRow) {
    for (const RowId row : order.first(above)) ++levels[row];
  }
  return levels;
}

// Chooses a row's links by HNSW's rule: a candidate is passed over if it is clearly nearer to a
// link that was already chosen than to the row, since a search can get there through that link.
class LinkChooser {
 public:
  LinkChooser(FeatureRows rows, const CodedRows* codes)
      : distances_(DistanceComputer::For(rows, codes)) {}

  // `candidates` are in order of their distances from the row.
  std::span<const RowId> Choose(std::span<const Neighbor> candidates, size_t most) {
    left_.clear();
    reach_.clear();
    for (const Neighbor& candidate : candidates) {
      left_.push_back(candidate.row);
      reach_.push_back(candidate.squared_distance);
    }
    gaps_.resize(left_.size());
    for (size_t chosen = 1; chosen < std::min(most, left_.size()); ++chosen) {
      distances_->SetQueryToRow(left_[chosen - 1]);
      distances_->Measure(std::span(left_).subspan(chosen), &gaps_[chosen]);
      size_t kept = chosen;
      for (size_t i = chosen; i < left_.size(); ++i) {
        const bool stays = kDetour * gaps_[i] >= reach_[i];
        left_[kept] = left_[i];
        reach_[kept] = reach_[i];
        kept += stays ? 1 : 0;
      }
      left_.resize(kept);
    }
    return std::span(left_).first(std::min(most, left_.size()));
  }

  // Returns the links that a row keeps when it gains one. If it has no room, it chooses anew.
  std::span<const RowId> WithLink(RowId row, std::span<const RowId> links, RowId gained) {
    left_.assign(links.begin(), links.end());
    left_.push_back(gained);
    if (left_.size() <= HnswGraph::kMaxLinks) return left_;
    distances_->Prefetch(left_);
    distances_->SetQueryToRow(row);
    gaps_.resize(left_.size());
    distances_->Measure(left_, gaps_.data());
    std::vector<Neighbor> candidates(left_.size());
    for (size_t i = 0; i < left_.size(); ++i) candidates[i] = {gaps_[i], left_[i]};
    std::sort(candidates.begin(), candidates.end());
    return Choose(candidates, kLinksChosen);
  }

 private:
  std::unique_ptr<DistanceComputer> distances_;
  std::vector<RowId> left_;  // The chosen come first, and then those that are not yet ruled out.
  std::vector<float> reach_;
  std::vector<float> gaps_;
};

// A row at the edge of a cluster is the nearest of no other, so full lists drop it, and then no
// search finds it. This gives it links back from its own neighbours.
void LinkToNeglectedRows(HnswGraph& graph) {
  constexpr RowId kFewestWaysIn = 4;
  std::vector<RowId> ways_in(graph.rows());
  for (RowId row = 0; row < graph.rows(); ++row) {
    for (const RowId link : graph.Links(row, 0)) ++ways_in[link];
  }
  std::vector<RowId> theirs;
  for (RowId row = 0; row < graph.rows(); ++row) {
    for (const RowId neighbor : graph.Links(row, 0)) {
      if (ways_in[row] >= kFewestWaysIn) break;
      const std::span<const RowId> links = graph.Links(neighbor, 0);
      if (std::ranges::count(links, row) > 0) continue;
      theirs.assign(links.begin(), links.end());
      if (theirs.size() == HnswGraph::kMaxLinks) {
        const auto busiest =
            std::ranges::max_element(theirs, {}, [&](RowId i) { return ways_in[i]; });
        if (ways_in[*busiest] <= kFewestWaysIn) continue;
        --ways_in[*busiest];
        theirs.erase(busiest);
      }
      theirs.push_back(row);
      graph.SetLinks(neighbor, 0, theirs);
      ++ways_in[row];
    }
  }
}

}  // namespace

std::vector<RowId> InsertionOrder(size_t rows, uint64_t seed) {
  return Random(seed, RandomStream::kIndexOrder).Permutation(rows);
}

size_t HnswBuilder::BytesFor(size_t rows) {
  constexpr size_t kBytesPerRow = 170;
  constexpr size_t kLocksOfHnswlib = 3 << 20;
  return rows * kBytesPerRow + kLocksOfHnswlib;
}

HnswBuilder::HnswBuilder(FeatureRows rows, uint64_t seed)
    : rows_(rows),
      order_(InsertionOrder(rows.rows(), seed)),
      levels_(LevelsOf(order_)),
      seeds_(std::min(rows.rows(), std::max(kMinSeeds, rows.rows() / kRowsPerUpperRow))),
      graph_(levels_, order_[0]) {}

Status HnswBuilder::AddSeeds(const Context& context) {
  return LinkSeeds(rows_, std::span(order_).first(seeds_), levels_, HnswGraph::kMaxLinks / 2,
                   std::bind_front(&HnswGraph::SetLinks, &graph_), context);
}

StatusOr<HnswGraph> HnswBuilder::AddOthers(const CodedRows* codes, const Context& context) && {
  for (size_t done = seeds_; done < order_.size();) {
    const size_t size = std::min({done / kRowsPerNewRow, kMaxBatchRows, order_.size() - done});
    LOWDIM_RETURN_IF_ERROR(
        AddBatch(std::span(order_).subspan(done, size), codes, context.Silent()));
    done += size;
    context.Advance(static_cast<double>(done) / static_cast<double>(order_.size()));
  }
  LinkToNeglectedRows(graph_);
  return std::move(graph_);
}

Status HnswBuilder::AddBatch(std::span<const RowId> batch, const CodedRows* codes,
                             const Context& context) {
  const BeamOptions options{.width = kBuildWidth, .descent_width = codes == nullptr ? 8U : 3U};
  // Nothing links to a new row yet, so no search reads its list.
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(batch.size(), 8, [&](size_t begin, size_t end) {
    const std::unique_ptr<DistanceComputer> distances = DistanceComputer::For(rows_, codes);
    LinkChooser chooser(rows_, codes);
    for (const RowId row : batch.subspan(begin, end - begin)) {
      distances->SetQueryToRow(row);
      const std::vector<Neighbor> near = BeamSearch(graph_, *distances, options);
      graph_.SetLinks(row, 0, chooser.Choose(near, kLinksChosen));
    }
  }));

  // Each part takes the links back for its own share of the rows.
  const size_t parts = 1 + batch.size() / 32;
  const RowLists sources = RowLists::FromPairs(parts, [&](const auto& add) {
    for (size_t i = 0; i < batch.size(); ++i) {
      const std::span<const RowId> links = graph_.Links(batch[i], 0);
      for (size_t j = 0; j < links.size(); ++j) add(links[j] % parts, i * kLinksChosen + j);
    }
  });
  return context.ParallelFor(parts, 1, [&](size_t part, size_t /*end*/) {
    LinkChooser chooser(rows_, codes);
    for (const RowId source : sources[part]) {
      const RowId row = batch[source / kLinksChosen];
      const RowId target = graph_.Links(row, 0)[source % kLinksChosen];
      graph_.SetLinks(target, 0, chooser.WithLink(target, graph_.Links(target, 0), row));
    }
  });
}

}  // namespace lowdim
