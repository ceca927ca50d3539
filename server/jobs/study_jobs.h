// One attempt at a job that scores maps. Each ends the job with what it found.
#pragma once

#include "core/base/context.h"
#include "server/jobs/workshop.h"

namespace lowdim::server {

Status RunEvaluateJob(const Workshop& shop, const Context& context);
Status RunCompareJob(const Workshop& shop, const Context& context);

}  // namespace lowdim::server
