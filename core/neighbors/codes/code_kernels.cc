#include "core/neighbors/codes/code_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/neighbors/codes/code_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the alignment of vector types.
namespace lowdim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// What the axes leave out of two neighbours is partly alike, so only this share of it counts.
constexpr float kResidualShare = 0.75F;
constexpr float kTiny = 1e-30F;

HWY_INLINE float FloatAt(const uint16_t* code, size_t lane) {
  float value = 0;
  std::memcpy(&value, code + lane, sizeof(value));
  return value;
}

HWY_INLINE int32_t Rounded(float value) {
  return static_cast<int32_t>(value + std::copysign(0.5F, value));
}

HWY_INLINE float SquaredLength(const float* values, size_t size) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < size; ++i) sum += values[i] * values[i];
  return sum;
}

float CenterRow(std::span<const float> row, const float* center, float* centered) {
  const float* values = row.data();
  for (size_t i = 0; i < row.size(); ++i) centered[i] = values[i] - center[i];
  return SquaredLength(centered, row.size());
}

// Multiplies a row, as pairs of integers, with the axes of one field.
HWY_INLINE void MultiplyField(std::span<const int16_t> row, const int16_t* axes, int32_t* sums) {
#if HWY_TARGET == HWY_SCALAR
  std::fill_n(sums, kLanes, 0);
  for (size_t col = 0; col < row.size(); ++col) {
    for (size_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += row[col] * axes[col / 2 * 2 * kLanes + 2 * lane + col % 2];
  }
#else
  const hn::CappedTag<int32_t, kLanes / 2> d32;
  const hn::Repartition<int16_t, decltype(d32)> d16;
  const size_t lanes = hn::Lanes(d32);
  constexpr size_t kChains = HWY_MAX_BYTES == 64 ? 2 : 4;
  for (size_t first = 0; first < kLanes; first += kChains * lanes) {
    hn::Vec<decltype(d32)> totals[kChains];
    hn::Vec<decltype(d32)> spills[kChains];
    HWY_UNROLL(4)
    for (size_t c = 0; c < kChains; ++c) totals[c] = spills[c] = hn::Zero(d32);
    HWY_UNROLL(2)
    for (size_t col = 0; col < row.size(); col += 2) {
      int32_t both = 0;
      std::memcpy(&both, &row[col], sizeof(both));
      const auto pair = hn::BitCast(d16, hn::Set(d32, both));
      HWY_UNROLL(4)
      for (size_t c = 0; c < kChains; ++c) {
        const auto entries = hn::Load(d16, axes + col * kLanes + 2 * (first + c * lanes));
        totals[c] = hn::ReorderWidenMulAccumulate(d32, pair, entries, totals[c], spills[c]);
      }
    }
    HWY_UNROLL(4)
    for (size_t c = 0; c < kChains; ++c)
      hn::StoreU(hn::RearrangeToOddPlusEven(totals[c], spills[c]), d32, sums + first + c * lanes);
  }
#endif
}

void Project(std::span<const float> row, float squared_length, MatrixView<int16_t> basis,
             float* slots) {
  const float length = std::sqrt(std::max(squared_length, kTiny));
  const float stretch = kIntegerLength / length;
  std::vector<int16_t> integers(row.size());
  for (size_t i = 0; i < row.size(); ++i)
    integers[i] = static_cast<int16_t>(Rounded(row[i] * stretch));
  const float unit = length / kIntegerLength / kIntegerLength;
  for (size_t field = 0; field < basis.rows(); ++field) {
    std::array<int32_t, kLanes> sums = {};
    MultiplyField(integers, basis[field].data(), sums.data());
    for (size_t lane = 0; lane < kLanes; ++lane)
      slots[field * kLanes + lane] = static_cast<float>(sums[lane]) * unit;
  }
}

// Returns the value, from 0 to `mask`, that stands for so many steps from the middle.
HWY_INLINE int32_t LevelOf(float steps, float mask) {
  return static_cast<int32_t>(std::min(std::max(steps + 0.5F * (mask + 1), 0.0F), mask));
}

// Returns the squared error of rounding at this scale. `in_steps` holds slots / steps.
HWY_INLINE float RoundingError(std::span<const CodeField> fields, const float* steps,
                               const float* in_steps, float scale) {
  const float shrink = 1 / scale;
  std::array<float, kLanes> errors = {};
  for (const CodeField& field : fields) {
    const auto mask = static_cast<float>(field.mask);
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const auto level = static_cast<float>(LevelOf(in_steps[lane] * shrink, mask));
      const float error = ((level - 0.5F * mask) * scale - in_steps[lane]) * steps[lane];
      errors[lane] += error * error;
    }
    steps += kLanes;
    in_steps += kLanes;
  }
  float sum = 0;
  for (const float error : errors) sum += error;
  return sum;
}

// The widest scale clips no value. A narrower one clips a few, and rounds the rest more finely.
HWY_INLINE float BestScale(std::span<const CodeField> fields, const float* steps,
                           const float* in_steps) {
  float widest = kTiny;
  for (size_t field = 0; field < fields.size(); ++field) {
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t lane = 0; lane < kLanes; ++lane)
      largest = std::max(largest, std::abs(in_steps[field * kLanes + lane]));
    widest = std::max(widest, 2 * largest / static_cast<float>(fields[field].mask + 1));
  }
  float best = widest;
  float least_error = std::numeric_limits<float>::infinity();
  for (const float scale : {widest, 0.8F * widest, 0.64F * widest, 0.5F * widest, 1.0F}) {
    if (const float error = RoundingError(fields, steps, in_steps, scale); error < least_error) {
      least_error = error;
      best = scale;
    }
  }
  return best;
}

HWY_INLINE void Unpack(std::span<const CodeField> fields, const float* steps, const uint16_t* code,
                       float* slots) {
  const float scale = FloatAt(code, kScaleLane);
  for (const CodeField& field : fields) {
    const uint16_t* lanes = code + field.line * kLanes;
    const int shift = field.shift;
    const int mask = field.mask;
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const auto level = static_cast<float>(lanes[lane] >> shift & mask);
      slots[lane] = (level - 0.5F * static_cast<float>(mask)) * steps[lane] * scale;
    }
    steps += kLanes;
    slots += kLanes;
  }
}

void Pack(std::span<const CodeField> fields, const float* steps, const float* slots,
          float squared_length, uint16_t* code) {
  const size_t size = fields.size() * kLanes;
  std::vector<float> work(size);
  for (size_t i = 0; i < size; ++i) work[i] = slots[i] / std::max(steps[i], kTiny);
  const float scale = BestScale(fields, steps, work.data());
  const float shrink = 1 / scale;
  for (size_t i = 0; i < fields.size(); ++i) {
    const CodeField field = fields[i];
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const int32_t level =
          LevelOf(work[i * kLanes + lane] * shrink, static_cast<float>(field.mask));
      code[field.line * kLanes + lane] |= static_cast<uint16_t>(level << field.shift);
    }
  }
  std::memcpy(code + kScaleLane, &scale, sizeof(scale));
  Unpack(fields, steps, code, work.data());
  const float residual = std::max(0.0F, squared_length - SquaredLength(slots, size));
  const float bias = SquaredLength(work.data(), size) + kResidualShare * residual;
  std::memcpy(code + kBiasLane, &bias, sizeof(bias));
}

// Sets all of a query but its offset.
HWY_INLINE void Weigh(std::span<const CodeField> fields, const float* steps, const float* slots,
                      CodeQuery& query) {
  constexpr float kLargestSum = 0x1p30F;
  std::array<float, kLanes> largest = {};
  std::array<float, kLanes> sums = {};
  for (size_t field = 0; field < fields.size(); ++field) {
    const auto mask = static_cast<float>(fields[field].mask);
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const float size = std::abs(slots[field * kLanes + lane] * steps[field * kLanes + lane]);
      largest[lane] = std::max(largest[lane], size);
      sums[lane] += size * mask;
    }
  }
  // Each weight must fit in 16 bits, and their sum with any code in 32.
  float unit = kTiny;
#pragma omp simd reduction(max : unit)
  for (size_t lane = 0; lane < kLanes; ++lane) {
    unit = std::max(
        unit, std::max(largest[lane] * (1 / kIntegerLength), sums[lane] * (kLanes / kLargestSum)));
  }
  const float stretch = 1 / unit;
  query.weights.resize(fields.size() * kLanes);
  int16_t* weights = query.weights.data();
  std::array<int32_t, kLanes> middles = {};
  for (const CodeField& field : fields) {
    const int mask = field.mask;
#pragma omp simd
    for (size_t lane = 0; lane < kLanes; ++lane) {
      weights[lane] = static_cast<int16_t>(Rounded(slots[lane] * steps[lane] * stretch));
      middles[lane] += weights[lane] * mask;
    }
    steps += kLanes;
    slots += kLanes;
    weights += kLanes;
  }
  int32_t twice_middle = 0;
  for (const int32_t middle : middles) twice_middle += middle;
  query.middle = twice_middle / 2;
  query.unit = 2 * unit;
}

void WeighProjection(std::span<const CodeField> fields, const float* steps, const float* slots,
                     float squared_length, CodeQuery& query) {
  Weigh(fields, steps, slots, query);
  const float kept = SquaredLength(slots, fields.size() * kLanes);
  query.offset = kept + kResidualShare * std::max(0.0F, squared_length - kept);
}

void WeighUnpacked(std::span<const CodeField> fields, const float* steps, const uint16_t* code,
                   CodeQuery& query) {
  thread_local std::vector<float> slots;
  slots.resize(fields.size() * kLanes);
  Unpack(fields, steps, code, slots.data());
  Weigh(fields, steps, slots.data(), query);
  query.offset = FloatAt(code, kBiasLane);
}

// Rows are taken in fours, which share the loads of the weights and the last steps of their sums.
constexpr size_t kGroup = 4;
using Group = std::array<const uint16_t*, kGroup>;

HWY_INLINE std::array<int32_t, kGroup> WeighGroup(std::span<const CodeField> fields,
                                                  const int16_t* weights, const Group& codes) {
  std::array<int32_t, kGroup> sums = {};
#if HWY_TARGET == HWY_SCALAR
  for (const CodeField& field : fields) {
    for (size_t lane = 0; lane < kLanes; ++lane, ++weights) {
      for (size_t r = 0; r < kGroup; ++r)
        sums[r] += *weights * (codes[r][field.line * kLanes + lane] >> field.shift & field.mask);
    }
  }
#else
  const hn::CappedTag<uint16_t, kLanes> d;
  const hn::RebindToSigned<decltype(d)> d16;
  const hn::Repartition<int32_t, decltype(d)> d32;
  hn::Vec<decltype(d32)> totals[kGroup];
  hn::Vec<decltype(d32)> spills[kGroup];
  HWY_UNROLL(4)
  for (size_t r = 0; r < kGroup; ++r) totals[r] = spills[r] = hn::Zero(d32);
  for (const CodeField& field : fields) {
    const auto mask = hn::Set(d, field.mask);
    HWY_UNROLL(4)
    for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(d)) {
      const auto weight = hn::LoadU(d16, weights + lane);
      HWY_UNROLL(4)
      for (size_t r = 0; r < kGroup; ++r) {
        const auto packed = hn::LoadU(d, codes[r] + field.line * kLanes + lane);
        const auto values = hn::And(hn::ShiftRightSame(packed, field.shift), mask);
        totals[r] = hn::ReorderWidenMulAccumulate(d32, weight, hn::BitCast(d16, values), totals[r],
                                                  spills[r]);
      }
    }
    weights += kLanes;
  }
  HWY_UNROLL(4)
  for (size_t r = 0; r < kGroup; ++r) totals[r] = hn::RearrangeToOddPlusEven(totals[r], spills[r]);
  // Two rounds of interleaving leave a part of each row's sum in every block of four lanes.
  const auto even = hn::Add(hn::InterleaveLower(d32, totals[0], totals[2]),
                            hn::InterleaveUpper(d32, totals[0], totals[2]));
  const auto odd = hn::Add(hn::InterleaveLower(d32, totals[1], totals[3]),
                           hn::InterleaveUpper(d32, totals[1], totals[3]));
  HWY_ALIGN int32_t parts[kLanes / 2];
  hn::Store(hn::Add(hn::InterleaveLower(d32, even, odd), hn::InterleaveUpper(d32, even, odd)), d32,
            parts);
  const hn::CappedTag<int32_t, kGroup> block;
  auto sum = hn::Load(block, parts);
  for (size_t lane = kGroup; lane < hn::Lanes(d32); lane += kGroup)
    sum = hn::Add(sum, hn::Load(block, parts + lane));
  hn::StoreU(sum, block, sums.data());
#endif
  return sums;
}

void Estimate(std::span<const CodeField> fields, const CodeQuery& query, MatrixView<uint16_t> codes,
              std::span<const RowId> rows, float* distances) {
  const int16_t* weights = query.weights.data();
  const int32_t middle = query.middle;
  const float unit = query.unit;
  const float offset = query.offset;
  for (size_t first = 0; first < rows.size(); first += kGroup) {
    // The last group repeats the last row, since a branch on its size could not be predicted.
    const auto place = [&](size_t r) { return std::min(first + r, rows.size() - 1); };
    Group group;
    HWY_UNROLL(4)
    for (size_t r = 0; r < kGroup; ++r) group[r] = codes[rows[place(r)]].data();
    const std::array<int32_t, kGroup> sums = WeighGroup(fields, weights, group);
    HWY_UNROLL(4)
    for (size_t r = 0; r < kGroup; ++r) {
      const float product = unit * static_cast<float>(sums[r] - middle);
      const float distance =
          offset + FloatAt(group[r], kBiasLane) - FloatAt(group[r], kScaleLane) * product;
      distances[place(r)] = distance > 0 ? distance : 0;
    }
  }
}

}  // namespace
}  // namespace lowdim::HWY_NAMESPACE
// NOLINTEND(modernize-avoid-c-arrays)
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lowdim {

HWY_EXPORT(CenterRow);
HWY_EXPORT(Project);
HWY_EXPORT(Pack);
HWY_EXPORT(WeighProjection);
HWY_EXPORT(WeighUnpacked);
HWY_EXPORT(Estimate);

float Center(std::span<const float> row, const float* center, float* centered) {
  return HWY_DYNAMIC_DISPATCH(CenterRow)(row, center, centered);
}

void ProjectOnBasis(std::span<const float> row, float squared_length, MatrixView<int16_t> basis,
                    float* slots) {
  HWY_DYNAMIC_DISPATCH(Project)(row, squared_length, basis, slots);
}

void PackCode(std::span<const CodeField> fields, const float* steps, const float* slots,
              float squared_length, uint16_t* code) {
  HWY_DYNAMIC_DISPATCH(Pack)(fields, steps, slots, squared_length, code);
}

void WeighSlots(std::span<const CodeField> fields, const float* steps, const float* slots,
                float squared_length, CodeQuery& query) {
  HWY_DYNAMIC_DISPATCH(WeighProjection)(fields, steps, slots, squared_length, query);
}

void WeighCode(std::span<const CodeField> fields, const float* steps, const uint16_t* code,
               CodeQuery& query) {
  HWY_DYNAMIC_DISPATCH(WeighUnpacked)(fields, steps, code, query);
}

void EstimateDistances(std::span<const CodeField> fields, const CodeQuery& query,
                       MatrixView<uint16_t> codes, std::span<const RowId> rows, float* distances) {
  HWY_DYNAMIC_DISPATCH(Estimate)(fields, query, codes, rows, distances);
}

}  // namespace lowdim
#endif
