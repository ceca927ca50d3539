#include "core/base/kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "core/base/prefetch.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the alignment of vector types.
namespace lowdim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Writes the distances from one row to kCount consecutive ones, which share its loads.
template <size_t kCount>
HWY_INLINE void DistancesToRow(const float* others, const float* row, size_t size, float* out,
                               size_t stride) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  hn::Vec<decltype(d)> even[kCount];
  hn::Vec<decltype(d)> odd[kCount];
  HWY_UNROLL(8)
  for (size_t q = 0; q < kCount; ++q) even[q] = odd[q] = hn::Zero(d);
  size_t i = 0;
  for (; i + 2 * lanes <= size; i += 2 * lanes) {
    const auto first = hn::LoadU(d, row + i);
    const auto second = hn::LoadU(d, row + i + lanes);
    HWY_UNROLL(8)
    for (size_t q = 0; q < kCount; ++q) {
      const auto a = hn::Sub(first, hn::LoadU(d, others + q * size + i));
      const auto b = hn::Sub(second, hn::LoadU(d, others + q * size + i + lanes));
      even[q] = hn::MulAdd(a, a, even[q]);
      odd[q] = hn::MulAdd(b, b, odd[q]);
    }
  }
  HWY_UNROLL(8)
  for (size_t q = 0; q < kCount; ++q) {
    float sum = i == 0 ? 0 : hn::GetLane(hn::SumOfLanes(d, hn::Add(even[q], odd[q])));
    for (size_t j = i; j < size; ++j) {
      const float difference = row[j] - others[q * size + j];
      sum += difference * difference;
    }
    out[q * stride] = sum;
  }
}

float FloatDistance(const float* a, const float* b, size_t size) {
  float distance = 0;
  DistancesToRow<1>(a, b, size, &distance, 0);
  return distance;
}

void DistanceTable(MatrixView<float> queries, MatrixView<float> rows, float* table, size_t stride) {
  constexpr size_t kGroup = HWY_TARGET <= HWY_AVX3 ? 8 : 4;  // The sums must fit in registers.
  size_t q = 0;
  for (; q + kGroup <= queries.rows(); q += kGroup) {
    for (size_t r = 0; r < rows.rows(); ++r) {
      // The first group would otherwise wait for each row to come from memory.
      if (q == 0 && r + 2 < rows.rows()) Prefetch(rows[r + 2], 4096);
      DistancesToRow<kGroup>(queries[q].data(), rows[r].data(), rows.cols(), table + q * stride + r,
                             stride);
    }
  }
  for (; q < queries.rows(); ++q) {
    for (size_t r = 0; r < rows.rows(); ++r) {
      table[q * stride + r] = FloatDistance(queries[q].data(), rows[r].data(), rows.cols());
    }
  }
}

float PanelDistances(std::span<const float> query, const float* panel, float* distances) {
  constexpr size_t kChains = 4;  // Independent sums hide each other's latency.
  const hn::CappedTag<float, kPanelRows / kChains> d;
  const size_t lanes = hn::Lanes(d);
  auto least = hn::Set(d, std::numeric_limits<float>::infinity());
  for (size_t first = 0; first < kPanelRows; first += kChains * lanes) {
    hn::Vec<decltype(d)> sums[kChains];
    HWY_UNROLL(4)
    for (auto& sum : sums) sum = hn::Zero(d);
    for (size_t col = 0; col < query.size(); ++col) {
      const auto value = hn::Set(d, query[col]);
      HWY_UNROLL(4)
      for (size_t c = 0; c < kChains; ++c) {
        const auto gap = hn::Sub(value, hn::LoadU(d, panel + col * kPanelRows + first + c * lanes));
        sums[c] = hn::MulAdd(gap, gap, sums[c]);
      }
    }
    HWY_UNROLL(4)
    for (size_t c = 0; c < kChains; ++c) {
      hn::StoreU(sums[c], d, distances + first + c * lanes);
      least = hn::Min(least, sums[c]);
    }
  }
  return hn::GetLane(hn::MinOfLanes(d, least));
}

float LoneDistance(std::span<const float> query, const float* row) {
  const hn::CappedTag<float, 1> d;
  auto sum = hn::Zero(d);
  for (size_t col = 0; col < query.size(); ++col) {
    const auto gap = hn::Set(d, query[col] - row[col]);
    sum = hn::MulAdd(gap, gap, sum);
  }
  return hn::GetLane(sum);
}

uint64_t PanelBitCounts(std::span<const uint64_t> query, const uint64_t* panel, uint64_t* counts) {
  const hn::CappedTag<uint64_t, kPanelRows> d;
  const hn::RebindToSigned<decltype(d)> with_sign;  // A signed minimum takes one instruction fewer.
  auto least = hn::Set(with_sign, std::numeric_limits<int64_t>::max());
  for (size_t first = 0; first < kPanelRows; first += hn::Lanes(d)) {
    auto sum = hn::Zero(d);
    for (size_t col = 0; col < query.size(); ++col) {
      const auto bits = hn::LoadU(d, panel + col * kPanelRows + first);
      sum = hn::Add(sum, hn::PopulationCount(hn::Xor(bits, hn::Set(d, query[col]))));
    }
    hn::StoreU(sum, d, counts + first);
    least = hn::Min(least, hn::BitCast(with_sign, sum));
  }
  return hn::GetLane(hn::MinOfLanes(with_sign, least));
}

// Writes row - center, then zeros up to `padded`.
HWY_INLINE void WidenDifference(const float* row, const float* center, size_t size, size_t padded,
                                double* out) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> narrow;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    hn::StoreU(hn::Sub(hn::PromoteTo(d, hn::LoadU(narrow, row + i)),
                       hn::PromoteTo(d, hn::LoadU(narrow, center + i))),
               d, out + i);
  }
  for (; i < padded; ++i) out[i] = i < size ? static_cast<double>(row[i]) - center[i] : 0;
}

void Gram(std::span<const float> center, std::span<const float* const> rows, double* gram) {
  // With this many columns at a time, a usual neighbourhood stays in L1.
  constexpr size_t kStrip = 200;
  constexpr size_t kGroup = 4;
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  const size_t k = rows.size();
  const size_t stride = hwy::RoundUpTo(std::min(kStrip, center.size()), lanes);
  std::vector<double> strip(hwy::RoundUpTo(k, kGroup) * stride);
  std::fill_n(gram, k * k, 0.0);
  for (size_t start = 0; start < center.size(); start += kStrip) {
    const size_t width = std::min(kStrip, center.size() - start);
    const size_t padded = hwy::RoundUpTo(width, lanes);
    for (size_t i = 0; i < k; ++i) {
      WidenDifference(rows[i] + start, center.data() + start, width, padded, &strip[i * stride]);
    }
    for (size_t i = 0; i < k; ++i) {
      for (size_t col = start + width; col < std::min(start + 2 * width, center.size());
           col += 16) {
        __builtin_prefetch(rows[i] + col);  // The next strip arrives while this one is summed.
      }
      for (size_t j = 0; j <= i; j += kGroup) {
        hn::Vec<decltype(d)> sums[kGroup];
        HWY_UNROLL(4)
        for (auto& sum : sums) sum = hn::Zero(d);
        for (size_t col = 0; col < padded; col += lanes) {
          const auto left = hn::LoadU(d, &strip[i * stride + col]);
          HWY_UNROLL(4)
          for (size_t g = 0; g < kGroup; ++g) {
            sums[g] = hn::MulAdd(left, hn::LoadU(d, &strip[(j + g) * stride + col]), sums[g]);
          }
        }
        HWY_UNROLL(4)
        for (size_t g = 0; g < kGroup; ++g) {
          if (j + g <= i) gram[i * k + j + g] += hn::GetLane(hn::SumOfLanes(d, sums[g]));
        }
      }
    }
  }
}

void BlockProduct(const FeatureRow& row, const float* block, float* scores) {
  constexpr size_t kChains = 8;
  const hn::CappedTag<float, kBlockWidth> d;
  for (size_t first = 0; first < kBlockWidth; first += hn::Lanes(d)) {
    const float* weights = block + first;
    hn::Vec<decltype(d)> sums[kChains];
    HWY_UNROLL(8)
    for (auto& sum : sums) sum = hn::Zero(d);
    size_t col = 0;
    for (; col + kChains <= row.dense.size(); col += kChains) {
      HWY_UNROLL(8)
      for (size_t c = 0; c < kChains; ++c) {
        sums[c] = hn::MulAdd(hn::Set(d, row.dense[col + c]),
                             hn::LoadU(d, weights + (col + c) * kBlockWidth), sums[c]);
      }
    }
    auto total = hn::Zero(d);
    for (; col < row.dense.size(); ++col) {
      total =
          hn::MulAdd(hn::Set(d, row.dense[col]), hn::LoadU(d, weights + col * kBlockWidth), total);
    }
    for (const SparseEntry& entry : row.sparse) {
      total = hn::MulAdd(hn::Set(d, entry.value), hn::LoadU(d, weights + entry.index * kBlockWidth),
                         total);
    }
    HWY_UNROLL(8)
    for (const auto& sum : sums) total = hn::Add(total, sum);
    hn::StoreU(total, d, scores + first);
  }
}

void BlockUpdate(const FeatureRow& row, const float* steps, float* block) {
  const hn::CappedTag<float, kBlockWidth> d;
  const std::span<const float> dense = row.dense;  // The stores below could alias `row`.
  for (size_t first = 0; first < kBlockWidth; first += hn::Lanes(d)) {
    const auto step = hn::LoadU(d, steps + first);
    HWY_UNROLL(4)
    for (size_t col = 0; col < dense.size(); ++col) {
      float* weights = block + col * kBlockWidth + first;
      hn::StoreU(hn::MulAdd(hn::Set(d, dense[col]), step, hn::LoadU(d, weights)), d, weights);
    }
    for (const SparseEntry& entry : row.sparse) {
      float* weights = block + entry.index * kBlockWidth + first;
      hn::StoreU(hn::MulAdd(hn::Set(d, entry.value), step, hn::LoadU(d, weights)), d, weights);
    }
  }
}

}  // namespace
}  // namespace lowdim::HWY_NAMESPACE
// NOLINTEND(modernize-avoid-c-arrays)
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lowdim {

HWY_EXPORT(FloatDistance);
HWY_EXPORT(DistanceTable);
HWY_EXPORT(PanelDistances);
HWY_EXPORT(LoneDistance);
HWY_EXPORT(PanelBitCounts);
HWY_EXPORT(Gram);
HWY_EXPORT(BlockProduct);
HWY_EXPORT(BlockUpdate);

float SquaredDistance(const float* a, const float* b, size_t size) {
  return HWY_DYNAMIC_DISPATCH(FloatDistance)(a, b, size);
}

void SquaredDistanceTable(MatrixView<float> queries, MatrixView<float> rows, float* table,
                          size_t stride) {
  HWY_DYNAMIC_DISPATCH(DistanceTable)(queries, rows, table, stride);
}

float SquaredDistancesToPanel(std::span<const float> query, const float* panel, float* distances) {
  return HWY_DYNAMIC_DISPATCH(PanelDistances)(query, panel, distances);
}

uint64_t SquaredDistancesToPanel(std::span<const uint64_t> query, const uint64_t* panel,
                                 uint64_t* distances) {
  return HWY_DYNAMIC_DISPATCH(PanelBitCounts)(query, panel, distances);
}

float SquaredDistanceAsInPanel(std::span<const float> query, const float* row) {
  return HWY_DYNAMIC_DISPATCH(LoneDistance)(query, row);
}

void CenteredGram(std::span<const float> center, std::span<const float* const> rows, double* gram) {
  HWY_DYNAMIC_DISPATCH(Gram)(center, rows, gram);
}

void MultiplyBlock(const FeatureRow& row, const float* block, float* scores) {
  HWY_DYNAMIC_DISPATCH(BlockProduct)(row, block, scores);
}

void UpdateBlock(const FeatureRow& row, const float* steps, float* block) {
  HWY_DYNAMIC_DISPATCH(BlockUpdate)(row, steps, block);
}

}  // namespace lowdim
#endif
