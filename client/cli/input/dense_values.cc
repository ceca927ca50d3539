#include "client/cli/input/dense_values.h"

#include <algorithm>
#include <cmath>

namespace lowdim::cli {

size_t DenseValues::CountGaps() const {
  const auto is_gap = [](auto value) { return std::isnan(value); };
  return std::ranges::count_if(floats_, is_gap) + std::ranges::count_if(doubles_, is_gap);
}

void DenseValues::Clear() {
  floats_.clear();
  doubles_.clear();
  remainders_.clear();
}

void DenseValues::Append(long double value) {
  if (doubles_.empty()) {
    if (static_cast<float>(value) == value || std::isnan(value)) {
      floats_.push_back(static_cast<float>(value));
      return;
    }
    doubles_.assign(floats_.begin(), floats_.end());
    floats_.clear();
  }
  const double nearest = doubles_.emplace_back(static_cast<double>(value));
  if ((nearest == value || std::isnan(value)) && remainders_.empty()) return;
  remainders_.resize(doubles_.size());
  remainders_.back() = std::isnan(value) ? 0 : static_cast<double>(value - nearest);
}

void DenseValues::Append(std::span<const float> values) {
  if (doubles_.empty()) {
    floats_.insert(floats_.end(), values.begin(), values.end());
  } else {
    for (const float value : values) Append(value);
  }
}

void DenseValues::Append(const DenseValues& values) {
  Append(values.floats_);
  for (size_t i = 0; i < values.doubles_.size(); ++i) {
    const long double remainder = values.remainders_.empty() ? 0 : values.remainders_[i];
    Append(values.doubles_[i] + remainder);
  }
}

}  // namespace lowdim::cli
