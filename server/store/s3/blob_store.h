#pragma once

#include <filesystem>
#include <memory>

#include "server/store/blob_store.h"
#include "server/store/s3/options.h"

namespace lowdim::server {

// Each blob is an object. On its way in or out it is a nameless file in `scratch`, so that a
// request can be repeated, and an open blob outlives its deletion.
StatusOr<std::unique_ptr<BlobStore>> OpenS3BlobStore(const S3Options& options,
                                                     const std::filesystem::path& scratch);

}  // namespace lowdim::server
