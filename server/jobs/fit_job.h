#pragma once

#include "core/base/context.h"
#include "server/jobs/training.h"
#include "server/jobs/workshop.h"

namespace lowdim::server {

// One attempt at a fit or a refit: reads its records, settles any automatic settings, and goes on
// as below.
Status RunFitJob(const Workshop& shop, const Context& context);

// Fits, saves and publishes. `version` has the requested spec, and whatever the job has found.
Status FitVersion(Training training, const v1::Spec& settled, NewVersion version,
                  const Workshop& shop, const Context& context);

}  // namespace lowdim::server
