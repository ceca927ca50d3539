// Passes over one row of floats, compiled for several instruction sets like those of kernels.h.
// Each result is the same on all of them.
#pragma once

#include <cstddef>
#include <span>

namespace lowdim {

// Returns whether every value is at most `bound` in size, which a NaN is not.
bool AreWithin(std::span<const float> values, float bound);

// Returns how many values are less than `bound`, and how many are not greater.
struct CountsUpTo {
  size_t less;
  size_t at_most;
};
CountsUpTo CountUpTo(std::span<const float> values, float bound);

// Computes values[i] = (values[i] - center[i]) * scale in double precision.
void CenterAndScale(std::span<float> values, const float* center, double scale);

// Computes scaled[i] = (values[i] - center[i]) * factors[i], clamped to `bound` in size.
void ScaleColumns(std::span<const float> values, const float* center, const float* factors,
                  float bound, float* scaled);

}  // namespace lowdim
