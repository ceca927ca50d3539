#pragma once

#include "core/features/featurizers.h"

namespace lowdim {

// Replaces the sparse features of counts by their principal components, if the spec asks for any,
// and resolves their number. count_featurizer.h says why.
Status ReduceToComponents(FittedFeatures& fitted, MemoryBudget& memory, const Context& context);

}  // namespace lowdim
