#pragma once

#include "core/model/fit.h"
#include "core/retrieval/placements.h"

namespace lowdim {

// Adds to the report the warnings that apply whatever the method. `advice` is as in Fitted.
void AddWarnings(const TrainingSet& set, const Placements& placements, const CorpusRules& rules,
                 std::string_view advice, FitReport& report);

}  // namespace lowdim
