#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/neighbors/neighbor_index.h"

namespace lowdim {

// Stands in for an index in many fits of the same rows. It finds the k nearest of each row and of
// some queries once, and answers for any smaller k from those. It is immutable, and so thread-safe.
class SharedIndex final : public NeighborIndex {
 public:
  // The index and the queries must outlive it. A query is known again by its address.
  static StatusOr<std::unique_ptr<SharedIndex>> Build(const NeighborIndex& index, size_t k,
                                                      std::span<const FeatureRow> queries,
                                                      const Context& context);

  explicit SharedIndex(const NeighborIndex& index) : NeighborIndex(index.rows()), index_(index) {}

  MatrixView<Neighbor> widest_graph() const { return graph_.view(); }

  NeighborSearch kind() const override { return index_.kind(); }
  std::vector<Neighbor> Search(const FeatureRow& query, size_t count, Effort effort) const override;
  StatusOr<Matrix<Neighbor>> Graph(size_t k, const Context& context) const override;

 private:
  void SaveStructure(SectionWriter& writer) const override { index_.SaveStructure(writer); }

  const NeighborIndex& index_;
  Matrix<Neighbor> graph_;
  std::unordered_map<const std::byte*, std::vector<Neighbor>> answers_;
};

}  // namespace lowdim
