// Turns a ranking by estimated distances into one by exact distances, and reads few full rows.
//
// Candidates are measured in the order of their estimates. The differences between the two show how
// far this query's estimates are off: by a mean, and by a deviation about it. Measuring ends at a
// candidate that would have to be off by more than `margin` deviations to be among the nearest. So
// a query whose estimates are poor pays for more rows, and no query needs a setting.
#pragma once

#include <span>
#include <vector>

#include "core/io/row_file.h"
#include "core/neighbors/distance_computer.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {

struct Reranked {
  std::vector<Neighbor> measured;  // These have exact distances, and are in no order.
  // This is set if the candidates ran out before one was out of reach.
  bool wants_more = false;
  // This is set if measuring ended because the codes are no guide to this query, as among rows that
  // are closer together than a step.
  bool is_blind = false;
};

// `candidates` must be in order of their estimates.
Reranked Rerank(std::span<const Neighbor> candidates, const FullRows& full,
                std::span<const float> query, size_t count, double margin);

// Estimates the distance to every row, and reranks with a margin that misses next to none.
std::vector<Neighbor> ScanAndRerank(const DistanceComputer& estimates, const FullRows& full,
                                    std::span<const float> query, size_t count);

}  // namespace lowdim
