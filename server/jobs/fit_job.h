#pragma once

#include <cstdint>

#include "core/base/context.h"
#include "core/base/progress.h"
#include "server/limits.h"
#include "server/store/store.h"

namespace lowdim::server {

class ModelCache;

// One attempt at a fit or a refit: reads its records, fits, saves and publishes. Returns the new
// version. `progress` is the one that `context` reports to.
StatusOr<uint64_t> RunFitJob(const Claim& claim, const Store& store, ModelCache& models,
                             const Limits& limits, const Context& context,
                             const Progress& progress);

}  // namespace lowdim::server
