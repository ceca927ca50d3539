#pragma once

#include <string_view>

namespace lowdim {

bool IsUtf8(std::string_view text);

}  // namespace lowdim
