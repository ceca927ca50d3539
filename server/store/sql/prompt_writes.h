#pragma once

#include <memory>

#include "server/store/sql/database.h"

namespace lowdim::server {

// Jobs and compaction run at idle priority, and under load could stall for seconds with the lock
// that every write needs. A thread cannot raise its priority again, so this runs their writes on a
// thread of its own, which has the priority of this call's.
std::unique_ptr<Database> WithPromptWrites(std::unique_ptr<Database> database);

}  // namespace lowdim::server
