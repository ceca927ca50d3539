#include "core/neighbors/byte_rows.h"

#include <algorithm>
#include <limits>
#include <mutex>

#include "core/base/kernels.h"

namespace lowdim {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kGrain = 2048;

struct ColumnRanges {
  std::vector<float> low;
  std::vector<float> high;

  explicit ColumnRanges(std::span<const float> row) : low(row.begin(), row.end()), high(low) {}

  void Include(std::span<const float> row) {
    for (size_t col = 0; col < row.size(); ++col) {
      low[col] = std::min(low[col], row[col]);
      high[col] = std::max(high[col], row[col]);
    }
  }
};

}  // namespace

StatusOr<ByteRows> ByteRows::Encode(MatrixView<float> rows, const Context& context) {
  ColumnRanges ranges(rows[0]);
  std::mutex ranges_mutex;
  LOWDIM_RETURN_IF_ERROR(
      context.Part(0, 0.5).ParallelFor(rows.rows(), kGrain, [&](size_t begin, size_t end) {
        ColumnRanges chunk(rows[begin]);
        for (size_t row = begin; row < end; ++row) chunk.Include(rows[row]);
        const std::lock_guard lock(ranges_mutex);
        ranges.Include(chunk.low);
        ranges.Include(chunk.high);
      }));
  float widest = 256 * std::numeric_limits<float>::min();  // Keeps the step's inverse finite.
  for (size_t col = 0; col < rows.cols(); ++col) {
    widest = std::max(widest, ranges.high[col] - ranges.low[col]);
  }

  ByteRows bytes;
  bytes.low_ = ranges.low;
  bytes.steps_per_unit_ = 255 / widest;
  bytes.codes_ = {rows.rows(), (rows.cols() + kCacheLine - 1) / kCacheLine * kCacheLine};
  LOWDIM_RETURN_IF_ERROR(
      context.Part(0.5, 1).ParallelFor(rows.rows(), kGrain, [&](size_t begin, size_t end) {
        for (size_t row = begin; row < end; ++row) {
          Quantize(rows[row], bytes.low_.data(), bytes.steps_per_unit_, bytes.codes_[row].data());
        }
      }));
  return bytes;
}

std::vector<uint8_t> ByteRows::EncodeQuery(std::span<const float> query) const {
  std::vector<uint8_t> code(codes_.cols());
  Quantize(query, low_.data(), steps_per_unit_, code.data());
  return code;
}

double ByteRows::SquaredDistanceBetween(RowId a, RowId b) const {
  const double steps = SquaredDistance(codes_[a].data(), codes_[b].data(), codes_.cols());
  return steps / steps_per_unit_ / steps_per_unit_;
}

}  // namespace lowdim
