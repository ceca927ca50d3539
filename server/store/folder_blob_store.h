#pragma once

#include <filesystem>
#include <memory>

#include "server/store/blob_store.h"

namespace lowdim::server {

// Each blob is a file in `folder`, which is made if it is missing.
StatusOr<std::unique_ptr<BlobStore>> OpenFolderBlobStore(const std::filesystem::path& folder);

}  // namespace lowdim::server
