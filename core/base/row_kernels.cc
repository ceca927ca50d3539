#include "core/base/row_kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

// Highway includes this file again for each instruction set. The compiler vectorises the loops.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/row_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lowdim::HWY_NAMESPACE {
namespace {

bool Within(std::span<const float> values, float bound) {
  uint32_t beyond = 0;
  for (const float value : values) beyond |= std::abs(value) <= bound ? 0 : 1;
  return beyond == 0;
}

CountsUpTo Count(std::span<const float> values, float bound) {
  uint32_t less = 0;  // Rows are numbered in 32 bits.
  uint32_t at_most = 0;
  for (const float value : values) {
    less += value < bound ? 1 : 0;
    at_most += value <= bound ? 1 : 0;
  }
  return {less, at_most};
}

void ScaleAll(std::span<float> values, const float* center, double scale) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>((double{values[i]} - center[i]) * scale);
}

void ScaleEach(std::span<const float> values, const float* center, const float* factors,
               float bound, float* scaled) {
  for (size_t i = 0; i < values.size(); ++i)
    scaled[i] = std::max(-bound, std::min(bound, (values[i] - center[i]) * factors[i]));
}

}  // namespace
}  // namespace lowdim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lowdim {

HWY_EXPORT(Within);
HWY_EXPORT(Count);
HWY_EXPORT(ScaleAll);
HWY_EXPORT(ScaleEach);

bool AreWithin(std::span<const float> values, float bound) {
  return HWY_DYNAMIC_DISPATCH(Within)(values, bound);
}

CountsUpTo CountUpTo(std::span<const float> values, float bound) {
  return HWY_DYNAMIC_DISPATCH(Count)(values, bound);
}

void CenterAndScale(std::span<float> values, const float* center, double scale) {
  HWY_DYNAMIC_DISPATCH(ScaleAll)(values, center, scale);
}

void ScaleColumns(std::span<const float> values, const float* center, const float* factors,
                  float bound, float* scaled) {
  HWY_DYNAMIC_DISPATCH(ScaleEach)(values, center, factors, bound, scaled);
}

}  // namespace lowdim
#endif
