#pragma once

#include <filesystem>
#include <memory>

#include "server/store/sql/database.h"

namespace lowdim::server {

// The file catalog.sqlite, with a durable write-ahead log. It holds a lock on `folder` while it
// lives, so it is the only writer.
StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& folder);

// Only with `alone` does it take the lock, and the folder may then be read-only.
StatusOr<std::unique_ptr<Database>> OpenSqliteToRead(const std::filesystem::path& folder,
                                                     bool alone);

}  // namespace lowdim::server
