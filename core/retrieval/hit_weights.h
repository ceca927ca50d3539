#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/retrieval/ranking.h"

namespace lowdim {

// Returns for each hit its weight (weights.h) in rebuilding the probe from all of them. They are
// compared by their features. Texts without vectors are compared by their terms, as in spread.h.
//
// A hit that has nothing to compare gets no weight, and none does if the probe has nothing.
std::vector<std::optional<double>> WeighHits(const Probe& probe, std::span<const Hit> hits,
                                             const CorpusRules& rules);

}  // namespace lowdim
