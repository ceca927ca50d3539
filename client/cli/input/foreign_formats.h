// Knows formats that we do not read, so that a message can name them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lowdim::cli {

// Throws a Failure that names the format and a way out, if a file that begins so is in one of them.
void RefuseForeignFormat(std::string_view start);
// Does the same for a zip archive with these entries, and always throws.
[[noreturn]] void RefuseForeignArchive(const std::vector<std::string>& entries);

}  // namespace lowdim::cli
