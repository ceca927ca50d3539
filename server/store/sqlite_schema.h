#pragma once

#include "core/base/status.h"
#include "server/store/sqlite.h"

namespace lowdim::server {

// Makes the tables in a new database. A catalog from a newer release is FAILED_PRECONDITION.
Status PrepareSchema(Sqlite& database);

}  // namespace lowdim::server
