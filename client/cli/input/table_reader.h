#pragma once

#include <memory>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/reader.h"
#include "client/cli/input/table_options.h"

namespace lowdim::cli {

// Works out the table's layout from its first lines, and holds every later line to it.
// `model_names` are the columns that a model was fitted on, if they are known. The stream must
// outlive the reader.
std::unique_ptr<Reader> MakeTableReader(ByteStream& stream, const TableOptions& options,
                                        const std::vector<std::string>& model_names);

}  // namespace lowdim::cli
