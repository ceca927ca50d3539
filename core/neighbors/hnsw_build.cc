// The only file that includes hnswlib, which defines functions in its headers. Its own SIMD code
// is off: that code is chosen at compile time, and its prefetching reads past the link lists.
#define NO_MANUAL_VECTORIZATION
#include <hnswlib/hnswlib.h>

#include "core/base/kernels.h"
#include "core/neighbors/hnsw_graph.h"

namespace lowdim {
namespace {

constexpr size_t kLinksPerRow = 16;  // Twice as many on level 0.
constexpr size_t kBuildWidth = 60;

template <typename T>
class RowSpace final : public hnswlib::SpaceInterface<float> {
 public:
  explicit RowSpace(size_t cols) : cols_(cols) {}

  size_t get_data_size() override { return cols_ * sizeof(T); }
  void* get_dist_func_param() override { return &cols_; }
  hnswlib::DISTFUNC<float> get_dist_func() override {
    return [](const void* a, const void* b, const void* cols) {
      return SquaredDistance(static_cast<const T*>(a), static_cast<const T*>(b),
                             *static_cast<const size_t*>(cols));
    };
  }

 private:
  size_t cols_;
};

}  // namespace

template <typename T>
StatusOr<HnswGraph> HnswGraph::Build(MatrixView<T> rows, uint64_t seed, const Context& context) {
  RowSpace<T> space(rows.cols());
  hnswlib::HierarchicalNSW<float> index(&space, rows.rows(), kLinksPerRow, kBuildWidth, seed);
  index.addPoint(rows[0].data(), 0);  // Alone, because the first row becomes the entry.
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.rows() - 1, 64, [&](size_t begin, size_t end) {
    for (size_t row = begin + 1; row <= end; ++row) index.addPoint(rows[row].data(), row);
  }));

  // hnswlib numbers its nodes in order of arrival.
  std::vector<RowId> row_of(rows.rows());
  std::vector<uint8_t> levels(rows.rows());
  for (hnswlib::tableint node = 0; node < rows.rows(); ++node) {
    row_of[node] = static_cast<RowId>(index.getExternalLabel(node));
    levels[row_of[node]] = static_cast<uint8_t>(index.element_levels_[node]);
  }
  HnswGraph graph;
  graph.entry_ = row_of[index.enterpoint_node_];
  graph.SetLevels(levels);
  graph.lists_ = {rows.rows() + graph.first_upper_.back(), 1 + 2 * kLinksPerRow};
  for (hnswlib::tableint node = 0; node < rows.rows(); ++node) {
    for (int level = 0; level <= index.element_levels_[node]; ++level) {
      hnswlib::linklistsizeint* links = index.get_linklist_at_level(node, level);
      const std::span<RowId> list = graph.lists_[graph.ListOf(row_of[node], level)];
      list[0] = index.getListCount(links);
      for (size_t i = 1; i <= list[0]; ++i) list[i] = row_of[links[i]];
    }
  }
  return graph;
}

template StatusOr<HnswGraph> HnswGraph::Build(MatrixView<float>, uint64_t, const Context&);
template StatusOr<HnswGraph> HnswGraph::Build(MatrixView<uint8_t>, uint64_t, const Context&);

}  // namespace lowdim
