#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/groups.h"
#include "core/base/matrix.h"
#include "core/neighbors/hnsw_graph.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {

struct WalkOptions {
  // How many candidates to keep. More are slower and miss less.
  size_t width;
  // A row known to be near the query. Its links join the rows that the descent has found.
  RowId hint = kNone;
  // Without the descent, the walk sets out from the hint alone.
  bool descends = true;
  // A row to treat as absent.
  RowId excluded = kNone;
};

// Up to `width` rows near `query`, nearest first. Rows are as for HnswGraph::Build. Thread-safe.
template <typename Rows>
std::vector<Neighbor> Walk(const HnswGraph& graph, Rows rows, decltype(rows[0]) query,
                           const WalkOptions& options);

}  // namespace lowdim
