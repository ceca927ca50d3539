#pragma once

#include "core/model/fit.h"
#include "core/retrieval/placements.h"

namespace lowdim {

// Adds to the report the warnings that apply whatever the method.
void AddWarnings(const Placements& placements, const CorpusRules& rules, FitReport& report);

}  // namespace lowdim
