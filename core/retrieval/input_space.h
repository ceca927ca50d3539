#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/base/bitset.h"
#include "core/base/row_lists.h"
#include "core/features/row_store.h"
#include "core/neighbors/neighbor_index.h"

namespace lowdim {

// Distinct feature rows and an index over them all. A map and its first documents share both.
struct IndexedRows {
  std::shared_ptr<const RowStore> store;
  std::shared_ptr<const NeighborIndex> index;

  static StatusOr<IndexedRows> Load(bool sparse, size_t cols, SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

// The documents that a search may return, and their number.
struct Allowed {
  const Bitset& documents;
  size_t count;
};

// Finds documents by the distance between feature rows. The index holds each row once, since copies
// would link only to each other and trap a graph search. It is immutable, and so thread-safe.
class InputSpace {
 public:
  // `row_of` gives each document's row, or kNone, and must outlive this object.
  InputSpace(IndexedRows rows, std::span<const RowId> row_of);

  // Returns at least the `count` nearest of the allowed documents, if there are so many, in no
  // order. Each allowed document must have a row.
  std::vector<Neighbor> Search(const FeatureRow& query, size_t count, Ties ties, Allowed allowed,
                               Effort effort = {}) const;

  // Works like Search, but uses the index alone. It returns nothing if that would compute more than
  // `distances` distances.
  std::vector<Neighbor> SearchIndex(const FeatureRow& query, size_t count, Ties ties,
                                    Allowed allowed, size_t distances, Effort effort = {}) const;

  FeatureRow RowOf(size_t document) const { return rows_.store->rows()[row_of_[document]]; }

 private:
  std::vector<Neighbor> AskIndex(const FeatureRow& query, size_t rows, size_t count, Ties ties,
                                 const Bitset& allowed, Effort effort) const;

  IndexedRows rows_;
  std::span<const RowId> row_of_;
  RowLists documents_of_row_;
};

}  // namespace lowdim
