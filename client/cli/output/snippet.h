#pragma once

#include <string>

#include "lowdim/v1/query.pb.h"

namespace lowdim::cli {

// Returns the stretch of a snippet that has the most matches, on one line to fit a table's cell,
// with each match in brackets.
std::string ExcerptOf(const v1::Snippet& snippet);

}  // namespace lowdim::cli
