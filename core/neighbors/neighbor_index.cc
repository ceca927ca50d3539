#include "core/neighbors/neighbor_index.h"

#include <numeric>
#include <optional>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/hnsw_index.h"
#include "core/neighbors/inverted_index.h"

namespace lowdim {
namespace {

constexpr size_t kMaxRowsForExactSearch = 5000;
// This is what a graph costs for each value of a sparse row, measured in steps of an inverted
// index. On posts and on paragraphs it is from 30,000 to 80,000.
constexpr double kGraphStepsPerEntry = 50000;

class ExactIndex final : public NeighborIndex {
 public:
  explicit ExactIndex(FeatureRows rows) : NeighborIndex(rows) {
    if (rows.is_sparse()) inverted_.emplace(rows.sparse());
  }

  NeighborSearch kind() const override { return NeighborSearch::kExact; }

  std::vector<Neighbor> Search(const FeatureRow& query, size_t count,
                               Effort /*effort*/) const override {
    if (!inverted_) return SearchExactly(rows(), query, count);
    std::vector<float> distances(rows().rows());
    inverted_->SquaredDistances(query.sparse, distances);
    return Least(distances, count);
  }

  StatusOr<Matrix<Neighbor>> Graph(size_t k, const Context& context) const override {
    std::vector<RowId> all(rows().rows());
    std::iota(all.begin(), all.end(), 0);
    return ExactNeighbors(rows(), all, k, context);
  }

 private:
  void SaveStructure(SectionWriter& /*writer*/) const override {}

  std::optional<InvertedIndex> inverted_;
};

}  // namespace

NeighborSearch DefaultNeighborSearch(FeatureRows rows) {
  if (rows.rows() <= kMaxRowsForExactSearch) return NeighborSearch::kExact;
  if (!rows.is_sparse()) return NeighborSearch::kHnsw;
  const double entries_per_row = static_cast<double>(rows.sparse().entries().size()) / rows.rows();
  return InvertedIndex::StepsPerQuery(rows.sparse()) <= kGraphStepsPerEntry * entries_per_row
             ? NeighborSearch::kExact
             : NeighborSearch::kHnsw;
}

StatusOr<std::unique_ptr<NeighborIndex>> NeighborIndex::Build(FeatureRows rows,
                                                              NeighborSearch search, uint64_t seed,
                                                              const Context& context,
                                                              const MemoryBudget& memory) {
  if (search == NeighborSearch::kHnsw) return HnswIndex::Build(rows, seed, context, memory);
  return std::make_unique<ExactIndex>(rows);
}

StatusOr<std::unique_ptr<NeighborIndex>> NeighborIndex::Load(FeatureRows rows,
                                                             SectionReader& reader,
                                                             const RowFile* file) {
  LOWDIM_ASSIGN_OR_RETURN(const NeighborSearch kind,
                          reader.ReadEnum("index.kind", NeighborSearch::kHnsw));
  if (kind == NeighborSearch::kHnsw) return HnswIndex::Load(rows, file, reader);
  return std::make_unique<ExactIndex>(rows);
}

void NeighborIndex::Save(SectionWriter& writer) const {
  writer.WriteEnum("index.kind", kind());
  SaveStructure(writer);
}

}  // namespace lowdim
