#pragma once

#include <cstddef>

#include "core/model/fit.h"
#include "core/retrieval/corpus.h"

namespace lowdim {

// Adds to the report the warnings that apply whatever the method.
void AddWarnings(const Corpus& corpus, size_t input_size, FitReport& report);

}  // namespace lowdim
