// Tells the format of an input, and chooses its reader.
#pragma once

#include <memory>

#include "client/cli/input/reader.h"

namespace lowdim::cli {

// If the input is a file, this opens `stream`, which the reader borrows.
std::unique_ptr<Reader> MakeReader(const InputOptions& options, const ExpectedInput& expected,
                                   std::unique_ptr<ByteStream>& stream);

}  // namespace lowdim::cli
