#pragma once

#include <string>

namespace lowdim {

// Means count as equal if they are this near, relative to the size of all of them.
inline constexpr double kCoincident = 1e-7;

// The two classes whose means are nearest in a map.
struct ClosestPair {
  std::string first;
  std::string second;
  double distance = 0;  // In standard deviations within a class.
};

}  // namespace lowdim
