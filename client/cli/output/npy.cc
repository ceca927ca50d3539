#include "client/cli/output/npy.h"

#include <fmt/core.h>

namespace lowdim::cli {

std::string NpyHeader(size_t rows, size_t columns) {
  constexpr char kTextBytes = 118;  // With the 10 bytes before it, a multiple of 64.
  std::string text =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  text.resize(kTextBytes - 1, ' ');
  return std::string{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, kTextBytes, 0} + text + '\n';
}

}  // namespace lowdim::cli
