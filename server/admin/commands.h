#pragma once

#include "server/options.h"

namespace lowdim::server {

// Runs backup, restore or check, prints the outcome, and returns the exit status.
int RunCommand(const Options& options);

}  // namespace lowdim::server
