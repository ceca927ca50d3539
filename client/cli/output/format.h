#pragma once

#include <cstdint>

namespace lowdim::cli {

enum class Format : uint8_t { kTable, kCsv, kJsonl, kNpy };

}  // namespace lowdim::cli
