#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/groups.h"
#include "core/base/matrix.h"
#include "core/neighbors/distance_computer.h"
#include "core/neighbors/hnsw_graph.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {

struct BeamOptions {
  // The search keeps this many candidates (HNSW's ef). A wider beam search is slower and misses
  // less.
  size_t width;
  // On each upper level it follows this many of them. Following only the best can end on the wrong
  // layer of a folded sheet.
  size_t descent_width = 8;
  // This row, if given, is known to be near the query. Its links join the rows that the descent has
  // found.
  RowId hint = kNone;
  // If this is false, the beam search skips the upper levels and sets out from the hint alone.
  bool descends = true;
  // The beam search treats these rows as absent.
  std::span<const RowId> excluded = {};
};

// Returns up to `width` rows near the query of `distances`, nearest first. Their distances have
// lost their last two bits. It is thread-safe.
std::vector<Neighbor> BeamSearch(const HnswGraph& graph, const DistanceComputer& distances,
                                 const BeamOptions& options);

}  // namespace lowdim
