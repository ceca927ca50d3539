#include "core/neighbors/neighbor_index.h"

#include <numeric>

#include "core/base/random.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/hnsw_index.h"

namespace lowdim {
namespace {

constexpr size_t kMaxRowsForExactSearch = 5000;
constexpr size_t kRecallSampleRows = 256;

class ExactIndex final : public NeighborIndex {
 public:
  explicit ExactIndex(MatrixView<float> rows) : NeighborIndex(rows) {}

  NeighborSearch kind() const override { return NeighborSearch::kExact; }

  std::vector<Neighbor> Search(std::span<const float> query, size_t count) const override {
    return SearchExactly(rows(), query, count);
  }

  StatusOr<Matrix<Neighbor>> Graph(size_t k, const Context& context) const override {
    std::vector<RowId> all(rows().rows());
    std::iota(all.begin(), all.end(), 0);
    return ExactNeighbors(rows(), all, k, context);
  }

 private:
  void SaveStructure(SectionWriter& /*writer*/) const override {}
};

}  // namespace

NeighborSearch DefaultNeighborSearch(size_t rows) {
  return rows <= kMaxRowsForExactSearch ? NeighborSearch::kExact : NeighborSearch::kHnsw;
}

StatusOr<std::unique_ptr<NeighborIndex>> NeighborIndex::Build(MatrixView<float> rows,
                                                              NeighborSearch search, uint64_t seed,
                                                              const Context& context) {
  if (search == NeighborSearch::kHnsw) return HnswIndex::Build(rows, seed, context);
  return std::make_unique<ExactIndex>(rows);
}

StatusOr<std::unique_ptr<NeighborIndex>> NeighborIndex::Load(MatrixView<float> rows,
                                                             SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const uint8_t kind, reader.ReadValue<uint8_t>("index.kind", 0, 1));
  if (static_cast<NeighborSearch>(kind) == NeighborSearch::kHnsw) {
    return HnswIndex::Load(rows, reader);
  }
  return std::make_unique<ExactIndex>(rows);
}

void NeighborIndex::Save(SectionWriter& writer) const {
  writer.WriteValue("index.kind", static_cast<uint8_t>(kind()));
  SaveStructure(writer);
}

StatusOr<double> SampledRecall(MatrixView<float> rows, MatrixView<Neighbor> graph, uint64_t seed,
                               const Context& context) {
  const std::vector<RowId> sample =
      Random(seed, RandomStream::kRecallSample).Sample(rows.rows(), kRecallSampleRows);
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> truth,
                          ExactNeighbors(rows, sample, graph.cols(), context));
  double sum = 0;
  for (size_t i = 0; i < sample.size(); ++i) sum += Recall(graph[sample[i]], truth[i]);
  return sum / static_cast<double>(sample.size());
}

}  // namespace lowdim
