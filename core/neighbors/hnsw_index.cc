#include "core/neighbors/hnsw_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/kernels.h"
#include "core/base/random.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/hnsw_walk.h"

namespace lowdim {
namespace {

constexpr size_t kProbeRows = 128;
constexpr size_t kProbeNeighbors = 16;  // A search for more than these is widened in proportion.
constexpr double kWantedRecall = 0.97;
constexpr size_t kMinWidth = 32;
constexpr size_t kMaxWidth = 512;
constexpr size_t kMinColumnsForBytes = 48;  // Shorter rows take a few cache lines as they are.

// Rounding must be small beside the distances between neighbours. It is not where one column or one
// wild row sets the step, where rows lie closer together than a step, or for a query out of range.
bool IsDistorted(double by_bytes, float exact, float farthest_neighbor) {
  constexpr double kTolerance = 0.05;
  return std::abs(by_bytes - exact) > kTolerance * farthest_neighbor;
}

bool GuidesWell(const ByteRows& bytes, std::span<const RowId> probes, MatrixView<Neighbor> truth) {
  const MatrixView<uint8_t> codes = bytes.codes();
  size_t distorted = 0;
  for (size_t i = 0; i < probes.size(); ++i) {
    for (const Neighbor& neighbor : truth[i]) {
      const float steps =
          SquaredDistance(codes[probes[i]].data(), codes[neighbor.row].data(), codes.cols());
      if (IsDistorted(bytes.InRowUnits(steps), neighbor.squared_distance,
                      truth[i].back().squared_distance))
        ++distorted;
    }
  }
  return distorted * 500 <= truth.values().size();
}

// The best candidates of a walk on bytes, with exact distances. Empty if those show that the bytes
// were no guide to this query.
std::vector<Neighbor> WalkOnBytes(const HnswGraph& graph, const ByteRows& bytes,
                                  MatrixView<float> rows, std::span<const float> query,
                                  size_t count, const WalkOptions& options) {
  std::vector<Neighbor> found = Walk(graph, bytes.codes(), bytes.EncodeQuery(query), options);
  if (found.size() < count) return {};
  // Rounding moves a row by a few places at most.
  found.resize(count + (found.size() - count) / 4);
  const auto exact = [&](RowId row) {
    return SquaredDistance(query.data(), rows[row].data(), query.size());
  };
  const float farthest = exact(found.back().row);
  for (Neighbor& one : found) {
    const double by_bytes = bytes.InRowUnits(one.squared_distance);
    one.squared_distance = exact(one.row);
    if (IsDistorted(by_bytes, one.squared_distance, farthest)) return {};
  }
  return found;
}

}  // namespace

HnswIndex::HnswIndex(FeatureRows rows, std::optional<ByteRows> bytes, HnswGraph graph, size_t width)
    : NeighborIndex(rows), bytes_(std::move(bytes)), graph_(std::move(graph)), width_(width) {}

StatusOr<std::unique_ptr<HnswIndex>> HnswIndex::Build(FeatureRows rows, uint64_t seed,
                                                      const Context& context) {
  const std::vector<RowId> probes =
      Random(seed, RandomStream::kIndexProbes).Sample(rows.rows(), kProbeRows);
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> truth,
                          ExactNeighbors(rows, probes, std::min(kProbeNeighbors, rows.rows() - 1),
                                         context.Part(0, 0.06)));
  std::optional<ByteRows> bytes;
  if (rows.dense().cols() >= kMinColumnsForBytes) {
    LOWDIM_ASSIGN_OR_RETURN(ByteRows encoded,
                            ByteRows::Encode(rows.dense(), context.Part(0.06, 0.08)));
    if (GuidesWell(encoded, probes, truth.view())) bytes = std::move(encoded);
  }
  const Context building = context.Part(0.08, 1);
  LOWDIM_ASSIGN_OR_RETURN(HnswGraph graph, bytes ? HnswGraph::Build(bytes->codes(), seed, building)
                                           : rows.is_sparse()
                                               ? HnswGraph::Build(rows.sparse(), seed, building)
                                               : HnswGraph::Build(rows.dense(), seed, building));
  auto index = std::make_unique<HnswIndex>(rows, std::move(bytes), std::move(graph), kMinWidth);
  LOWDIM_RETURN_IF_ERROR(index->WidenUntilAccurate(probes, truth.view(), context.Silent()));
  return index;
}

StatusOr<std::unique_ptr<HnswIndex>> HnswIndex::Load(FeatureRows rows, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const size_t width, reader.ReadValue("hnsw.width", kMinWidth, kMaxWidth));
  LOWDIM_ASSIGN_OR_RETURN(const bool on_bytes, reader.ReadEnum("hnsw.bytes", !rows.is_sparse()));
  LOWDIM_ASSIGN_OR_RETURN(HnswGraph graph, HnswGraph::Load(rows.rows(), reader));
  std::optional<ByteRows> bytes;
  if (on_bytes) {
    LOWDIM_ASSIGN_OR_RETURN(bytes, ByteRows::Encode(rows.dense(), Context()));
  }
  return std::make_unique<HnswIndex>(rows, std::move(bytes), std::move(graph), width);
}

void HnswIndex::SaveStructure(SectionWriter& writer) const {
  writer.WriteValue("hnsw.width", width_);
  writer.WriteEnum("hnsw.bytes", walks_on_bytes());
  graph_.Save(writer);
}

std::vector<Neighbor> HnswIndex::Search(const FeatureRow& query, size_t count) const {
  return Find(query, count, kNone, kNone);
}

StatusOr<Matrix<Neighbor>> HnswIndex::Graph(size_t k, const Context& context) const {
  const std::vector<RowId> order = RowsInWalkOrder();
  Matrix<Neighbor> neighbors(order.size(), k);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(order.size(), 256, [&](size_t begin, size_t end) {
    for (const RowId row : std::span(order).subspan(begin, end - begin)) {
      std::copy_n(Find(rows()[row], k, row, row).begin(), k, neighbors[row].begin());
    }
  }));
  return neighbors;
}

std::vector<Neighbor> HnswIndex::Find(const FeatureRow& query, size_t count, RowId hint,
                                      RowId excluded) const {
  WalkOptions options{.width = std::max(width_, width_ * count / kProbeNeighbors),
                      .hint = hint,
                      .excluded = excluded};
  std::vector<Neighbor> candidates;
  if (options.width < rows().rows() && bytes_) {
    candidates = WalkOnBytes(graph_, *bytes_, rows().dense(), query.dense, count, options);
    options.width *= 4;  // If that failed, the links are a poor guide here too.
  }
  if (options.width < rows().rows() && candidates.empty()) {
    candidates = rows().is_sparse() ? Walk(graph_, rows().sparse(), query.sparse, options)
                                    : Walk(graph_, rows().dense(), query.dense, options);
  }
  // A walk would have visited every row, or it was trapped.
  if (candidates.size() < count) candidates = SearchExactly(rows(), query, count + 1);
  NearestSet nearest(count);
  for (const Neighbor& one : candidates) {
    if (one.row != excluded) nearest.Offer(one.squared_distance, one.row);
  }
  return std::move(nearest).Take();
}

// Each probe is searched for as a new input would be: from the top, with its own row absent.
Status HnswIndex::WidenUntilAccurate(std::span<const RowId> probes, MatrixView<Neighbor> truth,
                                     const Context& context) {
  std::vector<double> recalls(probes.size());
  for (; width_ < kMaxWidth; width_ = std::min(kMaxWidth, width_ * 3 / 2)) {
    LOWDIM_RETURN_IF_ERROR(context.ParallelFor(probes.size(), 1, [&](size_t i, size_t /*end*/) {
      recalls[i] = Recall(Find(rows()[probes[i]], truth.cols(), kNone, probes[i]), truth[i]);
    }));
    const double total = std::accumulate(recalls.begin(), recalls.end(), 0.0);
    if (total >= kWantedRecall * static_cast<double>(probes.size())) break;
  }
  return OkStatus();
}

// Depth first along the links, so that each search finds in cache what the last one read.
std::vector<RowId> HnswIndex::RowsInWalkOrder() const {
  std::vector<RowId> order;
  std::vector<bool> seen(rows().rows());
  std::vector<RowId> stack;
  const auto reach = [&](RowId row) {
    if (seen[row]) return;
    seen[row] = true;
    order.push_back(row);
    stack.push_back(row);
  };
  for (RowId root = 0; root < seen.size(); ++root) {
    reach(root);
    while (!stack.empty()) {
      const RowId row = stack.back();
      stack.pop_back();
      std::ranges::for_each(graph_.Links(row, 0), reach);
    }
  }
  return order;
}

}  // namespace lowdim
