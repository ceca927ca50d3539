#pragma once

#include <filesystem>
#include <memory>

#include "server/store/blob_store.h"
#include "server/store/catalog.h"

namespace lowdim::server {

struct Store {
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<BlobStore> blobs;
};

// SQLite and a folder, both under `data_dir`. Refuses a pair that does not belong together.
StatusOr<Store> OpenEmbeddedStore(const std::filesystem::path& data_dir);

}  // namespace lowdim::server
