#pragma once

#include <string_view>

namespace lowdim::server {

// Returns a file that the build has put into the program, such as "pictures/page.js", or nothing if
// there is none of that name. cmake/embed.cmake writes the definition.
std::string_view EmbeddedFile(std::string_view name);

}  // namespace lowdim::server
