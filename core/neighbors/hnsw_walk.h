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
  // A row to treat as absent.
  RowId excluded = kNone;
};

// Up to `width` rows near `query`, nearest first. T is float or uint8_t. Thread-safe.
template <typename T>
std::vector<Neighbor> Walk(const HnswGraph& graph, MatrixView<T> rows, std::span<const T> query,
                           const WalkOptions& options);

}  // namespace lowdim
