// The language of --filter:
//
//   filter = term {"or" term}        term = test {"and" test}
//   test   = "not" test | "(" filter ")" | field ("=" | "!=" | "<" | "<=" | ">" | ">=") value
//            | field ["not"] "in" "(" value {"," value} ")"
//
// A field is `label` or a metadata key. Either may be in quotes, as may a value.
#pragma once

#include <string_view>

#include "lowdim/v1/filter.pb.h"

namespace lowdim::cli {

// Throws a Failure that says where the text stops making sense.
v1::Filter ParseFilter(std::string_view text);

}  // namespace lowdim::cli
