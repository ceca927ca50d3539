#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "client/cpp/batch.h"

namespace lowdim::cli {

// Holds the numbers of some rows exactly. They are floats until one needs a double, and a 64-bit
// integer that no double can hold also gets a remainder.
class DenseValues {
 public:
  size_t size() const { return floats_.size() + doubles_.size(); }
  double operator[](size_t i) const { return doubles_.empty() ? floats_[i] : doubles_[i]; }
  client::Rows AsRows(size_t columns) const { return {floats_, columns, doubles_, remainders_}; }
  size_t CountGaps() const;

  void Clear();
  // A long double holds any double and any 64-bit integer. It must be NaN, for a gap, or within
  // the range of floats.
  void Append(long double value);
  void Append(std::span<const float> values);
  void Append(const DenseValues& values);

 private:
  std::vector<float> floats_;
  std::vector<double> doubles_;
  std::vector<double> remainders_;
};

}  // namespace lowdim::cli
