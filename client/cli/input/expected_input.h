#pragma once

#include <cstdint>

#include "client/cli/input/input_options.h"

namespace lowdim::cli {

enum class Use : uint8_t { kQueries, kScoredQueries, kDocuments };

// Returns what a reader must know to read input for this model.
ExpectedInput ExpectedBy(const v1::Model& model, Use use);

// The server takes any of these kinds for another, where it can.
inline bool HoldsNumbers(v1::InputKind kind) {
  return kind != v1::INPUT_KIND_TEXT && kind != v1::INPUT_KIND_IMAGE;
}

}  // namespace lowdim::cli
