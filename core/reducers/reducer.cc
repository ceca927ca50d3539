#include "core/reducers/reducer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/io/section_reader.h"

namespace lowdim {

float AsCoordinate(double value) {
  constexpr double kFarthest = 1e16;
  return std::isnan(value) ? 0 : static_cast<float>(std::clamp(value, -kFarthest, kFarthest));
}

double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double TypicalResidual(std::vector<double> residuals, std::vector<double> distances) {
  constexpr double kLeastShareOfDistance = 1e-4;
  return std::max({Median(std::move(residuals)),
                   kLeastShareOfDistance * Median(std::move(distances)),
                   std::numeric_limits<double>::min()});
}

StatusOr<double> ReadTypicalResidual(std::string_view name, SectionReader& reader) {
  return reader.ReadValue(name, std::numeric_limits<double>::min(),
                          std::numeric_limits<double>::max());
}

}  // namespace lowdim
