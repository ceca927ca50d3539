#pragma once

#include <memory>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/reader.h"
#include "client/cli/input/table_options.h"

namespace lowdim::cli {

// Works out the table's layout from its first lines, and holds every later line to it.
// The stream must outlive the reader.
std::unique_ptr<Reader> MakeTableReader(ByteStream& stream, const TableOptions& options);

}  // namespace lowdim::cli
