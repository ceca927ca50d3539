#pragma once

#include <cstddef>
#include <vector>

#include "core/base/context.h"
#include "core/base/memory_budget.h"
#include "core/base/row_lists.h"
#include "core/base/status.h"

namespace lowdim {

// Where the entries of a sparse factor will be, worked out from the pattern alone.
//
// A row whose unknown no other row uses can be solved last, by substitution, and adds no fill. Such
// rows are *peeled* off for as long as there are any. In a neighbour graph they are the outliers,
// whose edges would otherwise cross many separators.
//
// The other rows and columns are renumbered alike into *positions*. Runs of positions whose columns
// in the factor have nearly the same pattern form a *panel*, which is stored densely. A panel's
// *border* is the later positions at which it has entries. The panel that holds the first of them
// is its parent, and the rest of the border lies within the parent's positions and border.
struct FactorPlan {
  // RESOURCE_EXHAUSTED, before the memory is spent, if an LU factor would not fit. The pattern
  // must have a cycle.
  static StatusOr<FactorPlan> Make(const RowLists& pattern, size_t entry_bytes, MemoryBudget memory,
                                   const Context& context);

  size_t panels() const { return borders.size(); }
  size_t entries() const { return offsets.back(); }
  size_t Width(size_t panel) const { return first[panel + 1] - first[panel]; }

  std::vector<RowId> peeled;       // Each is used only by rows before it in this list.
  std::vector<RowId> row_at;       // By position.
  std::vector<RowId> position_of;  // By row; kNone for a peeled one.
  std::vector<RowId> panel_at;     // By position.
  std::vector<RowId> first;        // Each panel's first position, and then the size.
  RowLists borders;                // Ascending.
  std::vector<size_t> offsets;     // Each panel's first entry in the factor, and then their number.
  std::vector<RowId> schedule;     // The panels by height in their tree, leaves first.
};

}  // namespace lowdim
