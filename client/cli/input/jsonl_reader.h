#pragma once

#include <memory>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {

// One object a line, with `vector` and optionally `id`, `label` and `metadata`, in any letter case.
// The stream must outlive the reader.
std::unique_ptr<Reader> MakeJsonlReader(ByteStream& stream);

}  // namespace lowdim::cli
