#pragma once

#include <memory>

#include "client/cli/input/array_header.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {

// The stream must outlive the reader.

// Further axes are flattened into each row. An array with one axis is one row.
std::unique_ptr<Reader> MakeArrayReader(ByteStream& stream, const ArrayHeader& header);

// Each row is its length as a 32-bit integer, and then that many floats.
std::unique_ptr<Reader> MakeFvecsReader(ByteStream& stream);

}  // namespace lowdim::cli
