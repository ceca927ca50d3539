#pragma once

#include <filesystem>
#include <memory>

#include "server/store/catalog.h"

namespace lowdim::server {

// A catalog for one process, which holds a lock on `folder` while it lives. Whatever was being
// fitted or written when the catalog opens therefore belonged to a process that died: such jobs are
// queued again, and such blobs are dead.
StatusOr<std::unique_ptr<Catalog>> OpenSqliteCatalog(const std::filesystem::path& folder);

}  // namespace lowdim::server
