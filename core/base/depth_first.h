#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/base/matrix.h"

namespace lowdim {

// Orders the rows depth first along `links_of(row)`. Work on each row's neighbours then finds in
// cache much of what the work on the last row read.
template <typename LinksOf>
std::vector<RowId> DepthFirstOrder(size_t rows, const LinksOf& links_of) {
  std::vector<RowId> order;
  std::vector<bool> seen(rows);
  std::vector<RowId> stack;
  const auto reach = [&](RowId row) {
    if (seen[row]) return;
    seen[row] = true;
    order.push_back(row);
    stack.push_back(row);
  };
  for (RowId root = 0; root < rows; ++root) {
    reach(root);
    while (!stack.empty()) {
      const RowId row = stack.back();
      stack.pop_back();
      std::ranges::for_each(links_of(row), reach);
    }
  }
  return order;
}

}  // namespace lowdim
