#include "server/store/store.h"

#include <string>

#include "server/store/folder_blob_store.h"
#include "server/store/sqlite_catalog.h"

namespace lowdim::server {
namespace {

Status CheckOrRecordStoreId(const std::string& id, BlobStore& blobs) {
  const std::string name = "store-id";
  const StatusOr<std::unique_ptr<ByteSource>> marker = blobs.Open(name);
  if (absl::IsNotFound(marker.status())) {
    LOWDIM_ASSIGN_OR_RETURN(const std::unique_ptr<BlobWriter> writer, blobs.Create(name));
    LOWDIM_RETURN_IF_ERROR(writer->Append(std::as_bytes(std::span(id))));
    return writer->Commit();
  }
  LOWDIM_RETURN_IF_ERROR(marker.status());
  std::string recorded(id.size(), '\0');
  if ((*marker)->size() == id.size()) {
    LOWDIM_RETURN_IF_ERROR((*marker)->ReadAt(0, std::as_writable_bytes(std::span(recorded))));
  }
  if (recorded == id) return OkStatus();
  return Error(StatusCode::kFailedPrecondition,
               "the stored files belong to another catalog; restore the two together, or start "
               "with an empty --data-dir");
}

}  // namespace

StatusOr<Store> OpenEmbeddedStore(const std::filesystem::path& data_dir) {
  Store store;
  LOWDIM_ASSIGN_OR_RETURN(store.catalog, OpenSqliteCatalog(data_dir));
  LOWDIM_ASSIGN_OR_RETURN(store.blobs, OpenFolderBlobStore(data_dir / "blobs"));
  LOWDIM_RETURN_IF_ERROR(CheckOrRecordStoreId(store.catalog->store_id(), *store.blobs));
  return store;
}

}  // namespace lowdim::server
