#pragma once

#include <cfloat>
#include <memory>
#include <optional>

#include "core/neighbors/beam_search.h"
#include "core/neighbors/codes/codebook.h"
#include "core/neighbors/hnsw_graph.h"
#include "core/neighbors/neighbor_index.h"
#include "core/neighbors/recall_curve.h"

namespace lowdim {

// Approximate neighbours from a beam search on an HNSW graph. The search's width is the number of
// candidates that it keeps (HNSW's ef). Where short codes are a good guide it walks on those, and
// then ranks the best candidates in full precision.
//
// Once the graph is built, sampled rows, the probes, are searched for as if they were new. That
// shows which width gives which recall.
//
// Links are made for the rows, and may be no guide to an outlier, a query that is unlike them. An
// outlier shows in its result: the nearest row lies much closer to its links than to the query. The
// ratio of those squared distances is the query's familiarity. An outlier is searched for again, at
// a width that was tuned on made-up rows whose columns come from different real ones. Where no
// width finds enough of the true neighbours, every row is scanned. So it is for a query
// that lies far beyond even the made-up rows.
class HnswIndex final : public NeighborIndex {
 public:
  static StatusOr<std::unique_ptr<HnswIndex>> Build(FeatureRows rows, uint64_t seed,
                                                    const Context& context,
                                                    MemoryBudget memory = {});
  static StatusOr<std::unique_ptr<HnswIndex>> Load(FeatureRows rows, const RowFile* file,
                                                   SectionReader& reader);

  // Until it is tuned, it scans.
  HnswIndex(FeatureRows rows, std::optional<CodedRows> codes, HnswGraph graph);

  NeighborSearch kind() const override { return NeighborSearch::kHnsw; }
  std::vector<Neighbor> Search(const FeatureRow& query, size_t count, Effort effort) const override;
  using NeighborIndex::Search;
  StatusOr<Matrix<Neighbor>> Graph(size_t k, const Context& context) const override;

  bool searches_on_codes() const { return codes_.has_value(); }
  // Returns the width of a search for RecallCurve::kCount neighbours, which may be
  // RecallCurve::kScan.
  size_t WidthFor(std::optional<double> recall = std::nullopt) const;

 private:
  void SaveStructure(SectionWriter& writer) const override;

  std::unique_ptr<DistanceComputer> DistancesFrom(const FeatureRow& query) const;
  std::unique_ptr<DistanceComputer> DistancesFromRow(RowId row) const;
  BeamOptions FirstTry(size_t width) const;
  // `guide` must measure from `query`.
  std::vector<Neighbor> Find(const FeatureRow& query, const DistanceComputer& guide, size_t count,
                             BeamOptions options) const;
  std::vector<Neighbor> Scan(const FeatureRow& query, const DistanceComputer& guide,
                             size_t count) const;
  std::vector<Neighbor> NeighborsOf(RowId row, size_t count, size_t width, bool descends) const;
  double Familiarity(Neighbor nearest) const;
  size_t WidestWalk() const;

  // These are in hnsw_tuning.cc.
  Status Tune(uint64_t seed, const Context& context, const MemoryBudget& memory);
  StatusOr<Matrix<Neighbor>> TrueNeighbors(std::span<const RowId> probes,
                                           const Context& context) const;
  Status TuneForOutliers(MatrixView<Neighbor> truth, uint64_t seed, const Context& context);

  std::optional<CodedRows> codes_;
  HnswGraph graph_;
  const RowFile* file_ = nullptr;
  RecallCurve curve_;
  size_t outlier_width_ = RecallCurve::kScan;
  double least_familiarity_ = 0;  // A query that is less familiar than this is an outlier.
  // The widths were tuned on no query that was nearly this far from all rows. It is squared.
  float reach_ = FLT_MAX;
  // At this width a row's own links lead to its neighbours, with no descent. It is not saved.
  std::optional<size_t> links_width_;
};

}  // namespace lowdim
