// How vectors are scaled so that their squared distances are safe in single precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/status.h"

namespace lowdim {

// Fitted features reach about 2^16 and a query's may reach 2^50. Squares then have room on both
// sides: gaps 10^-23 times the data's range do not underflow, and 2^24 columns do not overflow.
inline constexpr float kLargestFeature = 0x1p50F;
inline constexpr double kLeastScale = 0x1p-200;
inline constexpr double kGreatestScale = 0x1p200;

// Returns a scale that brings `largest_value` to about 2^16. It is a power of two, so that scaling
// rounds nothing.
inline double ScaleFor(float largest_value) {
  constexpr int kFittedExponent = 16;
  return largest_value == 0 ? 1 : std::ldexp(1, kFittedExponent - std::ilogb(largest_value));
}

inline Status NoDirection() {
  return Error(StatusCode::kFailedPrecondition,
               "a zero vector has no direction, so it has no cosine distance");
}

inline Status NoValues() { return Error(StatusCode::kFailedPrecondition, "the row has only gaps"); }

inline Status TooFarOut() {
  return Error(StatusCode::kOutOfRange,
               "the vector is billions of times farther out than any that the model was fitted on");
}

// Returns the nearest finite float.
inline float Narrowed(double value) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(value, -kLargest, kLargest));
}

}  // namespace lowdim
