#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lowdim::cli {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Ends a message about a file.
inline constexpr std::string_view kNotUtf8 =
    "is not UTF-8; name the file's encoding with --encoding";

bool IsUtf8(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// With control characters escaped, so that a user's text cannot steer the terminal.
std::string Printable(std::string_view text);
// Printable, cut short and in quotes, for a message.
std::string Quoted(std::string_view text);

// The start of a UTF-8 text, on one line, for a table.
std::string Excerpt(std::string_view text);

// "1 row", "2 rows".
std::string Counted(size_t count, std::string_view noun);

}  // namespace lowdim::cli
