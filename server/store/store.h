#pragma once

#include <memory>

#include "server/store/blob_store.h"
#include "server/store/catalog.h"
#include "server/store/options.h"

namespace lowdim::server {

struct Store {
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<BlobStore> blobs;

  // Whether the blob store answers.
  Status Ping() const;
};

enum class Purpose : uint8_t {
  kServe,  // Makes the store if there is none.
  kRead,   // Changes nothing, so a server may be running.
  kMove,   // The same, but keeps servers off an embedded store, so that no later write is missed.
  kFill,   // It must be new, or an unfinished copy. No server opens it until it is marked whole.
};

// Refuses a catalog and a blob store that do not belong together.
StatusOr<Store> OpenStore(const StoreOptions& options, Purpose purpose);

}  // namespace lowdim::server
