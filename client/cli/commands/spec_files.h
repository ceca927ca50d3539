#pragma once

#include "client/cli/commands/commands.h"

namespace lowdim::cli {

// The files' spec with the flags over it, but for those that several methods share.
v1::Spec ReadSpec(const SpecOptions& options);

}  // namespace lowdim::cli
