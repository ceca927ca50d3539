#include "core/neighbors/hnsw_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/depth_first.h"
#include "core/base/priority.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/codes/code_choice.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/hnsw_build.h"
#include "core/neighbors/rerank.h"

namespace lowdim {
namespace {

// By default a search has the first recall. Past the ample width it settles for the second.
constexpr double kWantedRecall = 0.99;
constexpr double kWantedHardRecall = 0.98;
// The curve is of one count, and of queries that are like the rows. These widths allow for others.
constexpr size_t kMinDefaultWidth = 40;
constexpr size_t kMinSafeWidth = 24;
constexpr size_t kAmpleWidth = 320;

// A search for more neighbours than the curve was measured for is widened in proportion.
size_t Widened(size_t width, size_t count) {
  return std::max({count, width, std::min<size_t>(width, kNone) * count / RecallCurve::kCount});
}

// A wider search is for a higher recall, so it also reranks further.
double MarginFor(size_t width, size_t count) {
  return 1 + std::log2(static_cast<double>(width) /
                       static_cast<double>(std::max(count, RecallCurve::kCount)));
}

// Returns the first `count` of a beam search's rows and those that may tie with them, with all the
// bits of their distances.
std::vector<Neighbor> MeasureNearest(std::vector<Neighbor> found, FeatureRows rows,
                                     const FeatureRow& query, size_t count) {
  found = Nearest(std::move(found), count);
  for (Neighbor& one : found) one.squared_distance = SquaredDistance(query, rows[one.row]);
  return found;
}

// Returns the rows that lie far from their neighbours, judged by those neighbours' own lists. Such
// a row may have been linked into the wrong layer of a folded sheet, where its links alone would
// keep it.
std::vector<RowId> PoorlyLinkedRows(MatrixView<Neighbor> graph) {
  constexpr float kSquaredRatio = 2.5;
  std::vector<RowId> stranded;
  for (RowId row = 0; row < graph.rows(); ++row) {
    const Neighbor farthest = graph[row].back();
    if (farthest.squared_distance > kSquaredRatio * graph[farthest.row].back().squared_distance) {
      stranded.push_back(row);
    }
  }
  return stranded;
}

// An older file has no codes and no curve, and widths that were tuned for another kind of walk.
StatusOr<HnswGraph> LoadGraphAlone(size_t rows, SectionReader& reader) {
  for (const char* name : {"hnsw.width", "hnsw.bytes"})
    LOWDIM_RETURN_IF_ERROR(reader.ReadString(name).status());
  LOWDIM_ASSIGN_OR_RETURN(HnswGraph graph, HnswGraph::Load(rows, reader));
  for (const char* name : {"hnsw.query_width", "hnsw.stranger_width", "hnsw.least_familiarity"}) {
    if (reader.IsNext(name)) LOWDIM_RETURN_IF_ERROR(reader.ReadString(name).status());
  }
  return graph;
}

}  // namespace

HnswIndex::HnswIndex(FeatureRows rows, std::optional<CodedRows> codes, HnswGraph graph)
    : NeighborIndex(rows), codes_(std::move(codes)), graph_(std::move(graph)) {}

StatusOr<std::unique_ptr<HnswIndex>> HnswIndex::Build(FeatureRows rows, uint64_t seed,
                                                      const Context& context, MemoryBudget memory) {
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(HnswBuilder::BytesFor(rows.rows())));
  HnswBuilder builder(rows, seed);
  StatusOr<std::optional<CodedRows>> codes;
  Status seeded;
  LOWDIM_RETURN_IF_ERROR(context.Silent().ParallelFor(2, 1, [&](size_t job, size_t /*end*/) {
    if (job == 0) codes = EncodeIfGuiding(rows, seed, context.Part(0, 0.2), memory);
    if (job == 1) seeded = builder.AddSeeds(context);
  }));
  LOWDIM_RETURN_IF_ERROR(seeded);
  LOWDIM_RETURN_IF_ERROR(codes.status());
  LOWDIM_ASSIGN_OR_RETURN(HnswGraph graph, std::move(builder).AddOthers(*codes ? &**codes : nullptr,
                                                                        context.Part(0.2, 0.9)));
  auto index = std::make_unique<HnswIndex>(rows, *std::move(codes), std::move(graph));
  LOWDIM_RETURN_IF_ERROR(index->Tune(seed, context.Silent(), memory));
  return index;
}

StatusOr<std::unique_ptr<HnswIndex>> HnswIndex::Load(FeatureRows rows, const RowFile* file,
                                                     SectionReader& reader) {
  if (reader.IsNext("hnsw.width")) {
    LOWDIM_ASSIGN_OR_RETURN(HnswGraph graph, LoadGraphAlone(rows.rows(), reader));
    LOWDIM_ASSIGN_OR_RETURN(std::optional<CodedRows> codes,
                            EncodeIfGuiding(rows, 0, Context(), {}));
    auto index = std::make_unique<HnswIndex>(rows, std::move(codes), std::move(graph));
    LOWDIM_RETURN_IF_ERROR(index->Tune(0, Context(), {}));
    return index;
  }
  LOWDIM_ASSIGN_OR_RETURN(HnswGraph graph, HnswGraph::Load(rows.rows(), reader));
  if (file != nullptr) graph.Compact();  // Memory is short, or the rows would be in it.
  auto index = std::make_unique<HnswIndex>(rows, std::nullopt, std::move(graph));
  index->file_ = file;
  if (reader.IsNext("codebook.center")) {
    LOWDIM_ASSIGN_OR_RETURN(index->codes_, CodedRows::Load(rows.dense(), reader));
  }
  LOWDIM_ASSIGN_OR_RETURN(index->curve_, RecallCurve::Load(reader));
  LOWDIM_ASSIGN_OR_RETURN(index->outlier_width_,
                          reader.ReadValue<size_t>("hnsw.outlier_width", 1, RecallCurve::kScan));
  LOWDIM_ASSIGN_OR_RETURN(index->least_familiarity_,
                          reader.ReadValue("hnsw.least_familiarity", 0.0, 1.0));
  LOWDIM_ASSIGN_OR_RETURN(index->reach_, reader.ReadValue("hnsw.reach", 0.0F, FLT_MAX));
  return index;
}

void HnswIndex::SaveStructure(SectionWriter& writer) const {
  graph_.Save(writer);
  if (codes_) codes_->Save(writer);
  curve_.Save(writer);
  writer.WriteValue("hnsw.outlier_width", outlier_width_);
  writer.WriteValue("hnsw.least_familiarity", least_familiarity_);
  writer.WriteValue("hnsw.reach", reach_);
}

size_t HnswIndex::WidthFor(std::optional<double> recall) const {
  if (recall) return curve_.WidthFor(*recall);
  return std::clamp(curve_.WidthFor(kWantedRecall), kMinDefaultWidth,
                    std::max(kAmpleWidth, curve_.WidthFor(kWantedHardRecall)));
}

// A beam search measures about 16 rows for each unit of its width. But it jumps about in memory and
// keeps its candidates in order, so in that time a scan measures about 64.
size_t HnswIndex::WidestWalk() const {
  return std::min(rows().rows() - 1, std::max(kAmpleWidth, rows().rows() / 64));
}

std::vector<Neighbor> HnswIndex::Search(const FeatureRow& query, size_t count,
                                        Effort effort) const {
  const bool trusts_curve = 2 * count >= RecallCurve::kCount && count <= 2 * RecallCurve::kCount &&
                            effort.recall < kWantedRecall;
  const size_t usual = std::max(WidthFor(effort.recall), trusts_curve ? 0 : kMinSafeWidth);
  const size_t width = effort.is_rough ? std::max(usual, count + count / 8) : Widened(usual, count);
  const std::unique_ptr<DistanceComputer> guide = DistancesFrom(query);
  std::vector<Neighbor> found = Find(query, *guide, count, FirstTry(width));
  if (width > WidestWalk()) return found;
  if (found[0].squared_distance > reach_) return Scan(query, *guide, count);
  if (width >= outlier_width_) return found;
  const double strangeness = least_familiarity_ / Familiarity(found[0]);
  if (!(strangeness > 1)) return found;
  auto wider = static_cast<double>(std::max(outlier_width_, Widened(usual, count)));
  // Most that are only a little strange are ordinary queries, and a low recall was asked for speed.
  if (effort.recall.value_or(1) < kWantedHardRecall)
    wider = std::min(wider, static_cast<double>(width) * std::pow(strangeness, 4));
  return Find(query, *guide, count, {.width = static_cast<size_t>(wider)});
}

// Long rows seldom lie on a folded sheet, and a query that ends on its wrong layer is unfamiliar.
BeamOptions HnswIndex::FirstTry(size_t width) const {
  BeamOptions options{.width = width};
  if (codes_) options.descent_width = std::min(options.descent_width, 1 + width / 128);
  return options;
}

// Returns the nearest row's third shortest link divided by its distance from the query, both
// squared. The two shortest links are skipped because they may lead to near copies.
double HnswIndex::Familiarity(Neighbor nearest) const {
  constexpr size_t kRank = 3;
  const std::span<const RowId> links = graph_.Links(nearest.row, 0);
  if (links.empty() || nearest.squared_distance == 0) return 1;
  std::vector<float> lengths(links.size());
  DistancesFromRow(nearest.row)->Measure(links, lengths.data());
  const auto third = lengths.begin() + std::min(kRank, lengths.size()) - 1;
  std::ranges::nth_element(lengths, third);
  return *third / nearest.squared_distance;
}

StatusOr<Matrix<Neighbor>> HnswIndex::Graph(size_t k, const Context& context) const {
  constexpr double kMostExactSteps = 2e11;  // This many steps take some seconds.
  const auto size = static_cast<double>(rows().rows());
  if (!links_width_ && WidthFor() == RecallCurve::kScan &&
      size * size * rows().cols() <= kMostExactSteps) {
    std::vector<RowId> all(rows().rows());
    std::iota(all.begin(), all.end(), 0);
    return ExactNeighbors(rows(), all, k, context);
  }
  const std::vector<RowId> order =
      DepthFirstOrder(graph_.rows(), [&](RowId row) { return graph_.Links(row, 0); });
  Matrix<Neighbor> neighbors(rows().rows(), k);
  const auto fill = [&](std::span<const RowId> chosen, bool descends, const Context& part) {
    // A row's own links give its search a head start, so a large k needs less than its proportion.
    const size_t usual = descends ? std::min(WidthFor(), kAmpleWidth) : *links_width_;
    const size_t width = std::max(k + k / 4, Widened(usual, std::min(k, k / 2 + 6)));
    return part.ParallelFor(chosen.size(), 256, [&](size_t begin, size_t end) {
      for (const RowId row : chosen.subspan(begin, end - begin))
        std::copy_n(NeighborsOf(row, k, width, descends).begin(), k, neighbors[row].begin());
    });
  };
  LOWDIM_RETURN_IF_ERROR(fill(order, !links_width_, context));
  if (links_width_)
    LOWDIM_RETURN_IF_ERROR(fill(PoorlyLinkedRows(neighbors.view()), true, context.Silent()));
  return neighbors;
}

std::unique_ptr<DistanceComputer> HnswIndex::DistancesFrom(const FeatureRow& query) const {
  auto distances = DistanceComputer::For(rows(), codes_ ? &*codes_ : nullptr);
  distances->SetQuery(query);
  return distances;
}

std::unique_ptr<DistanceComputer> HnswIndex::DistancesFromRow(RowId row) const {
  auto distances = DistanceComputer::For(rows(), codes_ ? &*codes_ : nullptr);
  distances->SetQueryToRow(row);
  return distances;
}

std::vector<Neighbor> HnswIndex::NeighborsOf(RowId row, size_t count, size_t width,
                                             bool descends) const {
  return Find(rows()[row], *DistancesFromRow(row), count,
              {.width = width, .hint = row, .descends = descends, .excluded = std::span(&row, 1)});
}

std::vector<Neighbor> HnswIndex::Find(const FeatureRow& query, const DistanceComputer& guide,
                                      size_t count, BeamOptions options) const {
  YieldToQueries();
  std::vector<Neighbor> found;
  if (options.width <= WidestWalk()) found = BeamSearch(graph_, guide, options);
  if (!codes_) {
    found = MeasureNearest(std::move(found), rows(), query, count);
  } else if (!found.empty()) {
    Reranked reranked =
        Rerank(found, {rows().dense(), file_}, query.dense, count, MarginFor(options.width, count));
    found = std::move(reranked.measured);
    if (reranked.is_blind) {
      // The links were chosen by the same codes, so they are a poor guide here too.
      const std::unique_ptr<DistanceComputer> exact = DistanceComputer::For(rows());
      exact->SetQuery(query);
      const BeamOptions wider{
          .width = 4 * options.width, .hint = options.hint, .excluded = options.excluded};
      found = MeasureNearest(BeamSearch(graph_, *exact, wider), rows(), query, count);
    }
  }
  // A scan takes over where it is as quick as a walk, and where the walk was trapped.
  if (found.size() < count) {
    found = Scan(query, guide, count + options.excluded.size());
    std::erase_if(found, [&](const Neighbor& one) {
      return std::ranges::count(options.excluded, one.row) > 0;
    });
  }
  return Nearest(std::move(found), count);
}

std::vector<Neighbor> HnswIndex::Scan(const FeatureRow& query, const DistanceComputer& guide,
                                      size_t count) const {
  return codes_ ? ScanAndRerank(guide, {rows().dense(), file_}, query.dense, count)
                : SearchExactly(rows(), query, count);
}

}  // namespace lowdim
