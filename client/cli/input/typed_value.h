#pragma once

#include <string>

#include "lowdim/v1/records.pb.h"

namespace lowdim::cli {

// What a word of a filter stands for: an integer, a decimal, true or false, or else a
// string. A code such as 007 stays a string, as does an integer too long for 64 bits.
v1::Value TypedValue(const std::string& word);

}  // namespace lowdim::cli
