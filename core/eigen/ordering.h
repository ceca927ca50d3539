#pragma once

#include <vector>

#include "core/base/row_lists.h"
#include "core/base/status.h"

namespace lowdim {

// The undirected graph of a sparse pattern, with no loops and no repeated edges.
RowLists Symmetrized(const RowLists& pattern);

// An elimination order with little fill, by METIS's nested dissection: order[i] is the node to
// eliminate i-th. It is one call on one thread, and cannot be interrupted.
StatusOr<std::vector<RowId>> NestedDissection(const RowLists& graph);

}  // namespace lowdim
