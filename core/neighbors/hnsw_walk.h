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
  // Where to begin on level 0. By default, where a descent from the top level ends.
  RowId start = kNone;
  // A row to treat as absent, though the walk may start from its links.
  RowId excluded = kNone;
};

// Up to `width` rows near `query`, nearest first. T is float or uint8_t. Thread-safe.
template <typename T>
std::vector<Neighbor> Walk(const HnswGraph& graph, MatrixView<T> rows, std::span<const T> query,
                           const WalkOptions& options);

}  // namespace lowdim
