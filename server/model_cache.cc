#include "server/model_cache.h"

#include <utility>

#include "core/model/model.h"
#include "server/store/store.h"

namespace lowdim::server {

StatusOr<ModelHandle> ModelCache::Get(const std::string& model_id) {
  std::string missing_blob;
  while (true) {
    LOWDIM_ASSIGN_OR_RETURN(const VersionFile active, store_.catalog->ActiveVersion(model_id));
    if (active.blob == missing_blob) {
      return DataLoss("model {}: its file {} is missing", Quoted(model_id), active.blob);
    }
    StatusOr<std::shared_ptr<const Model>> model = Load(active.blob);
    if (model.ok()) return ModelHandle{.version = active.version, .model = *std::move(model)};
    if (!absl::IsNotFound(model.status())) {
      return Error(model.status().code(), "model {}, file {}: {}", Quoted(model_id), active.blob,
                   Message(model.status()));
    }
    // The model may have been replaced or deleted since the look-up, so ask again.
    Drop(active.blob);
    missing_blob = active.blob;
  }
}

void ModelCache::Put(const std::string& blob, std::shared_ptr<const Model> model) {
  const std::shared_ptr<Entry> entry = EntryFor(blob);
  const std::lock_guard lock(entry->mutex);
  entry->model = std::move(model);
}

void ModelCache::Drop(const std::string& blob) {
  decltype(entries_)::node_type dropped;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  dropped = entries_.extract(blob);
}

std::shared_ptr<ModelCache::Entry> ModelCache::EntryFor(const std::string& blob) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[blob];
  if (entry == nullptr) entry = std::make_shared<Entry>();
  return entry;
}

StatusOr<std::shared_ptr<const Model>> ModelCache::Load(const std::string& blob) {
  const std::shared_ptr<Entry> entry = EntryFor(blob);
  const std::lock_guard lock(entry->mutex);
  if (entry->model == nullptr) {
    LOWDIM_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> file, store_.blobs->Open(blob));
    LOWDIM_ASSIGN_OR_RETURN(entry->model, Model::Load(*file));
  }
  return entry->model;
}

}  // namespace lowdim::server
