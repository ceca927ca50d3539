#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/matrix.h"

namespace lowdim {

// Many lists of row numbers in one array: a graph's edges, or the members of groups.
// List i is items[offsets[i], offsets[i + 1]).
struct RowLists {
  std::vector<size_t> offsets = {0};
  std::vector<RowId> items;

  size_t size() const { return offsets.size() - 1; }
  std::span<const RowId> operator[](size_t list) const {
    return std::span(items).subspan(offsets[list], offsets[list + 1] - offsets[list]);
  }
  void Append(std::span<const RowId> list) {
    items.insert(items.end(), list.begin(), list.end());
    offsets.push_back(items.size());
  }

  // Builds `count` lists from pairs, keeping their order. `for_each_pair(add)` runs twice, and
  // must make the same calls add(list, item) both times.
  template <typename ForEachPair>
  static RowLists FromPairs(size_t count, const ForEachPair& for_each_pair) {
    RowLists lists;
    lists.offsets.assign(count + 1, 0);
    for_each_pair([&](size_t list, size_t /*item*/) { ++lists.offsets[list + 1]; });
    std::partial_sum(lists.offsets.begin(), lists.offsets.end(), lists.offsets.begin());
    lists.items.resize(lists.offsets.back());
    std::vector<size_t> next = lists.offsets;
    for_each_pair(
        [&](size_t list, size_t item) { lists.items[next[list]++] = static_cast<RowId>(item); });
    return lists;
  }
};

}  // namespace lowdim
