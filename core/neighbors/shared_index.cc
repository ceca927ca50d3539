#include "core/neighbors/shared_index.h"

#include <algorithm>

namespace lowdim {

StatusOr<std::unique_ptr<SharedIndex>> SharedIndex::Build(const NeighborIndex& index, size_t k,
                                                          std::span<const FeatureRow> queries,
                                                          const Context& context) {
  auto shared = std::make_unique<SharedIndex>(index);
  LOWDIM_ASSIGN_OR_RETURN(shared->graph_, index.Graph(k, context.Part(0, 0.7)));
  std::vector<std::vector<Neighbor>> answers(queries.size());
  LOWDIM_RETURN_IF_ERROR(
      context.Part(0.7, 1).ParallelFor(queries.size(), 32, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) answers[i] = index.Search(queries[i], k);
      }));
  for (size_t i = 0; i < queries.size(); ++i)
    shared->answers_[queries[i].bytes().data()] = std::move(answers[i]);
  return shared;
}

std::vector<Neighbor> SharedIndex::Search(const FeatureRow& query, size_t count,
                                          Effort effort) const {
  const auto known = answers_.find(query.bytes().data());
  if (known == answers_.end() || count > graph_.cols()) return index_.Search(query, count, effort);
  const std::vector<Neighbor>& nearest = known->second;
  return {nearest.begin(), std::ranges::upper_bound(nearest, nearest[count - 1].squared_distance,
                                                    {}, &Neighbor::squared_distance)};
}

StatusOr<Matrix<Neighbor>> SharedIndex::Graph(size_t k, const Context& context) const {
  if (k > graph_.cols()) return index_.Graph(k, context);
  Matrix<Neighbor> graph(graph_.rows(), k);
  for (size_t row = 0; row < graph.rows(); ++row)
    std::copy_n(graph_[row].begin(), k, graph[row].begin());
  return graph;
}

}  // namespace lowdim
