// Reads HTML and Markdown as the text that they show. Blocks are parted by a blank line, which is
// where passages are best cut. Scripts, styles and the addresses of links are left out.
#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"

namespace lowdim::server {

// Each takes UTF-8, and refuses markup so contrived that reading it would take long.
StatusOr<std::string> TextOfHtml(std::string_view html);
StatusOr<std::string> TextOfMarkdown(std::string_view markdown);

}  // namespace lowdim::server
