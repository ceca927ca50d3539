#include "core/neighbors/beam_kernels.h"

#include <algorithm>
#include <array>
#include <cstdint>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/neighbors/beam_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lowdim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Where a key belongs cannot be predicted, so nothing branches on that within a group. Each entry
// becomes max(the one before it, min(itself, the key)), which leaves the smaller ones as they are,
// puts the key in its place and moves the larger ones up.
size_t Insert(std::span<const double> offered, std::span<double> keys) {
  constexpr size_t kShortList = 4 * kKeysPerGroup;
  const hn::CappedTag<double, 8> d;
  const size_t lanes = hn::Lanes(d);
  std::array<int64_t, 8> sources = {};
  for (size_t lane = 0; lane < lanes; ++lane)
    sources[lane] = static_cast<int64_t>((lane + lanes - 1) % lanes);
  const auto rotation = hn::SetTableIndices(d, sources.data());
  const auto first_lane = hn::FirstN(d, 1);
  double least = keys.back();
  for (const double key : offered) least = std::min(least, key);
  size_t start = 0;
  if (keys.size() > kShortList) {
    for (size_t span = keys.size() / kKeysPerGroup; span > 1; span -= span / 2) {
      const size_t step = span / 2 * kKeysPerGroup;
      start += keys[start + step - 1] < least ? step : 0;
    }
  }
  for (const double key : offered) {
    const auto inserted = hn::Set(d, key);
    auto before = hn::Zero(d);
    for (size_t at = start; at < keys.size(); at += lanes) {
      const auto own = hn::Load(d, &keys[at]);
      const auto rotated = hn::TableLookupLanes(own, rotation);
      hn::Store(hn::Max(hn::IfThenElse(first_lane, before, rotated), hn::Min(own, inserted)), d,
                &keys[at]);
      before = rotated;
    }
  }
  size_t place = start;
  for (size_t at = start; at < std::min(keys.size(), start + kShortList); at += lanes)
    place += hn::CountTrue(d, hn::Lt(hn::Load(d, &keys[at]), hn::Set(d, least)));
  return place;
}

}  // namespace
}  // namespace lowdim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lowdim {

HWY_EXPORT(Insert);

size_t InsertKeys(std::span<const double> offered, std::span<double> keys) {
  return HWY_DYNAMIC_DISPATCH(Insert)(offered, keys);
}

}  // namespace lowdim
#endif
