#pragma once

#include <memory>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/input_options.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {

// The reader for a file's format. The stream must outlive it.
std::unique_ptr<Reader> MakeFileReader(ByteStream& stream, const InputOptions& options,
                                       const ExpectedInput& expected);

// Throws if a flag that is only for tables was given for `what`.
void CheckNoTableFlags(const TableOptions& options, std::string_view what);

}  // namespace lowdim::cli
