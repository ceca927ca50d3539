#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lowdim::cli {

// Notices a row that is the sum of all the rows above it, as spreadsheets end with.
class Totals {
 public:
  void Add(std::span<const float> row);
  bool last_row_is_total() const;

 private:
  size_t rows_ = 0;
  std::vector<double> sums_;  // Of the rows before the last.
  std::vector<float> last_;
};

}  // namespace lowdim::cli
