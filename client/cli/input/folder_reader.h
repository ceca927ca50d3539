#pragma once

#include <memory>
#include <string_view>

#include "client/cli/input/input_options.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {

// The images or the texts under a folder: those that the model takes, or else whichever there are
// more of. A file's relative path is its ID, and the subfolder at the top of that is its label.
std::unique_ptr<Reader> MakeFolderReader(const InputOptions& options, v1::InputKind expected);

// Byte by byte, but a run of digits counts as its number, so that 2 comes before 10.
bool IsNaturallyBefore(std::string_view a, std::string_view b);

}  // namespace lowdim::cli
