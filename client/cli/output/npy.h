#pragma once

#include <cstddef>
#include <string>

namespace lowdim::cli {

// For an array of float32. Its size does not depend on the shape, so it can be written again once
// the rows are counted.
std::string NpyHeader(size_t rows, size_t columns);

}  // namespace lowdim::cli
