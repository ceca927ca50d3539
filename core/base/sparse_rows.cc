#include "core/base/sparse_rows.h"

#include <algorithm>
#include <cmath>

namespace lowdim {

bool IsWellFormed(SparseRow row) {
  for (size_t i = 0; i < row.size(); ++i) {
    if (!std::isfinite(row[i].value) || (i > 0 && row[i].index <= row[i - 1].index)) return false;
  }
  return true;
}

double SquaredLength(SparseRow row) {
  double sum = 0;
  for (const SparseEntry& entry : row) sum += double{entry.value} * entry.value;
  return sum;
}

float SquaredDistance(SparseRow a, SparseRow b) {
  double sum = 0;
  size_t i = 0;
  size_t j = 0;
  // Which row steps next is a coin toss, so this multiplies where a branch would be mispredicted.
  while (i < a.size() && j < b.size()) {
    const int from_a = a[i].index <= b[j].index ? 1 : 0;
    const int from_b = b[j].index <= a[i].index ? 1 : 0;
    const double gap = from_a * double{a[i].value} - from_b * double{b[j].value};
    sum += gap * gap;
    i += from_a;
    j += from_b;
  }
  return static_cast<float>(sum + SquaredLength(a.subspan(i)) + SquaredLength(b.subspan(j)));
}

SparseRow EntriesIn(SparseRow row, size_t first, size_t last) {
  const auto from = [&](size_t index) {
    return std::ranges::lower_bound(row, index, {}, &SparseEntry::index);
  };
  return {from(first), from(last)};
}

}  // namespace lowdim
