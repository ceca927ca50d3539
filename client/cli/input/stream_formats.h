// Tells the formats that are read once, from start to end. The server reads these too.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "client/cli/input/reader.h"

namespace lowdim::cli {

// The formats that are not read in order, as their first 8 bytes tell them.
enum class Container : uint8_t { kNone, kArrow, kHdf5, kZip };
Container ContainerOf(std::string_view start);

// This opens no file. The path in `options` only gives the stream a name.
std::unique_ptr<Reader> MakeStreamReader(ByteStream& stream, const InputOptions& options,
                                         const ExpectedInput& expected);

// These throw a Failure for a flag that does not apply. `what` names the input.
void CheckNoTableFlags(const TableOptions& options, std::string_view what);
// Each of three flags is for one kind of file. `allowed` is that of this file, if it has one.
void CheckFormatFlags(const InputOptions& options, std::string_view allowed);

}  // namespace lowdim::cli
