#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/feature_rows.h"
#include "core/base/memory_budget.h"
#include "core/base/status.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {

class RowFile;
class SectionReader;
class SectionWriter;

enum class NeighborSearch : uint8_t { kExact, kHnsw };

// Chooses exact search while that takes no longer than building a graph would, roughly. Sparse rows
// are searched exactly by an inverted index, which stays ahead much longer.
NeighborSearch DefaultNeighborSearch(FeatureRows rows);

// Finds the nearest of a set of distinct rows, which must outlive it. Distances are always exact;
// an approximate index may miss rows. It is immutable, and so thread-safe.
class NeighborIndex {
 public:
  static StatusOr<std::unique_ptr<NeighborIndex>> Build(FeatureRows rows, NeighborSearch search,
                                                        uint64_t seed, const Context& context,
                                                        const MemoryBudget& memory = {});
  // If `file` is given, it holds the same rows and must outlive the index too.
  static StatusOr<std::unique_ptr<NeighborIndex>> Load(FeatureRows rows, SectionReader& reader,
                                                       const RowFile* file = nullptr);
  void Save(SectionWriter& writer) const;

  virtual ~NeighborIndex() = default;

  FeatureRows rows() const { return rows_; }
  virtual NeighborSearch kind() const = 0;

  // Returns at least min(count, rows) neighbours, nearest first; more if some tie with the last.
  virtual std::vector<Neighbor> Search(const FeatureRow& query, size_t count,
                                       Effort effort) const = 0;
  std::vector<Neighbor> Search(const FeatureRow& query, size_t count) const {
    return Search(query, count, {});
  }

  // Returns the k-neighbour graph: for each row, its k < rows nearest other rows, nearest first.
  virtual StatusOr<Matrix<Neighbor>> Graph(size_t k, const Context& context) const = 0;

 protected:
  explicit NeighborIndex(FeatureRows rows) : rows_(rows) {}

 private:
  friend class SharedIndex;

  virtual void SaveStructure(SectionWriter& writer) const = 0;

  FeatureRows rows_;
};

}  // namespace lowdim
