#pragma once

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"

namespace lowdim::cli {

// For a job that was just started: prints its ID, or shows its progress until it ends, and then
// prints what came of it or throws its error.
void ReportJob(const v1::Job& job, const JobOptions& options, Session& session);

}  // namespace lowdim::cli
