#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>

namespace lowdim::cli {

// Returns the .npy header for an array of float32. Its size does not depend on the shape, so it can
// be written again once the rows are counted.
inline std::string NpyHeader(size_t rows, size_t columns) {
  constexpr char kTextBytes = 118;  // With the 10 bytes before it, this makes a multiple of 64.
  std::string text =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  text.resize(kTextBytes - 1, ' ');
  return std::string{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, kTextBytes, 0} + text + '\n';
}

}  // namespace lowdim::cli
