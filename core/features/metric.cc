#include "core/features/metric.h"

namespace lowdim {

bool ScaleToUnitLength(std::span<const float> values, std::span<float> unit) {
  double sum = 0;  // The square of any float fits in a double.
  for (const double value : values) sum += value * value;
  if (sum == 0) return false;
  const double scale = 1 / std::sqrt(sum);
  for (size_t i = 0; i < values.size(); ++i) unit[i] = static_cast<float>(values[i] * scale);
  return true;
}

}  // namespace lowdim
