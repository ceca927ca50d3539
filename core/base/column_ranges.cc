#include "core/base/column_ranges.h"

#include <algorithm>
#include <mutex>

namespace lowdim {
namespace {

ColumnRanges RangesOf(std::span<const float> row) {
  return {.low = {row.begin(), row.end()}, .high = {row.begin(), row.end()}};
}

void Include(std::span<const float> row, ColumnRanges& ranges) {
  for (size_t col = 0; col < row.size(); ++col) {
    ranges.low[col] = std::min(ranges.low[col], row[col]);
    ranges.high[col] = std::max(ranges.high[col], row[col]);
  }
}

}  // namespace

StatusOr<ColumnRanges> FindColumnRanges(MatrixView<float> rows, const Context& context) {
  ColumnRanges ranges = RangesOf(rows[0]);
  std::mutex ranges_mutex;
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.rows(), 2048, [&](size_t begin, size_t end) {
    ColumnRanges chunk = RangesOf(rows[begin]);
    for (size_t row = begin; row < end; ++row) Include(rows[row], chunk);
    const std::lock_guard lock(ranges_mutex);
    Include(chunk.low, ranges);
    Include(chunk.high, ranges);
  }));
  return ranges;
}

}  // namespace lowdim
