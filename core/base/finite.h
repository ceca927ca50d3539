#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>

#include "core/base/row_kernels.h"

namespace lowdim {

// Returns the position of the first NaN or infinity, if there is one.
template <typename T>
std::optional<size_t> FindNonFinite(std::span<const T> values) {
  if constexpr (std::is_same_v<T, float>) {
    if (AreWithin(values, std::numeric_limits<float>::max())) return std::nullopt;
  }
  const auto found = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  return found == values.end() ? std::nullopt : std::optional<size_t>(found - values.begin());
}

}  // namespace lowdim
