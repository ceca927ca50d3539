#pragma once

#include "server/store/store.h"

namespace lowdim::server {

// Copies one moment of `from`, which is later than this call's start, into a store that was opened
// to be filled. Servers may use `from` meanwhile. A file that it has lost is left out, for a check
// to name. The copy has an ID of its own, so its collector can never meet the original's files.
Status CopyStore(const Store& from, const Store& to);

}  // namespace lowdim::server
