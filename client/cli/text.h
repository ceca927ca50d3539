#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lowdim::cli {

bool IsUtf8(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// With control characters escaped, so that a user's text cannot steer the terminal.
std::string Printable(std::string_view text);
// Printable, cut short and in quotes, for a message.
std::string Quoted(std::string_view text);

// "1 row", "2 rows".
std::string Counted(size_t count, std::string_view noun);

}  // namespace lowdim::cli
