#pragma once

#include <memory>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/reader.h"
#include "client/cli/input/table_options.h"

namespace lowdim::cli {

// A text for each row, from `options.text_column`. Named columns with no other role are metadata.
// The stream must outlive the reader.
std::unique_ptr<Reader> MakeTextTableReader(ByteStream& stream, const TableOptions& options);

}  // namespace lowdim::cli
