#pragma once

#include <string>

#include "client/cli/commands/session.h"
#include "client/cli/output/format.h"

namespace lowdim::cli {

// Shows a job's progress until it ends, and then prints its report or throws its error.
void FollowJob(const std::string& job_id, Format format, Session& session);

}  // namespace lowdim::cli
