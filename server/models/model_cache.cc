#include "server/models/model_cache.h"

#include <utility>

#include "server/models/model_files.h"

namespace lowdim::server {

StatusOr<OpenModel> ModelCache::Open(const std::string& model_id, Need need, uint64_t version) {
  Head missing;
  for (Status error;;) {
    LOWDIM_ASSIGN_OR_RETURN(Head head, store_.catalog->GetHead(model_id, version));
    if (head.model_blob == missing.model_blob && head.changes_blob == missing.changes_blob) {
      return DataLoss("model {}: a file is missing: {}", Quoted(model_id), Message(error));
    }
    StatusOr<OpenModel> open = OpenAt(model_id, head, need);
    if (open.ok()) return open;
    error = open.status();
    if (!absl::IsNotFound(error)) {
      return Error(error.code(), "model {}: {}", Quoted(model_id), Message(error));
    }
    // The model may have been replaced, deleted or compacted since the look-up, so ask again.
    Drop(head.model_blob);
    missing = std::move(head);
  }
}

StatusOr<OpenModel> ModelCache::OpenAt(const std::string& model_id, const Head& head, Need need) {
  const std::shared_ptr<Entry> entry = Use(model_id, head.model_blob);
  OpenModel open{.head = head, .live = LiveIn(*entry)};
  if (open.live == nullptr) {
    const std::lock_guard load_lock(entry->load_mutex);
    if (LiveIn(*entry) == nullptr) {
      std::optional<Snapshot> start = std::exchange(entry->put, std::nullopt);
      if (!start) {
        LOWDIM_ASSIGN_OR_RETURN(Model model, LoadVersion(head, store_));
        start = {std::move(model), head.saved_position};
      }
      auto live = std::make_shared<LiveModel>(store_, head.generation, *std::move(start));
      const std::lock_guard lock(mutex_);
      entry->loaded.live = std::move(live);
    }
    open.live = LiveIn(*entry);
  }
  // A replay serves every later request too, so no one request's deadline stops it.
  LOWDIM_ASSIGN_OR_RETURN(open.snapshot, need == Need::kMap ? open.live->current()
                                                            : open.live->At(head, Context(&pool_)));
  return open;
}

void ModelCache::Put(const std::string& model_id, const std::string& blob, Snapshot snapshot) {
  const std::shared_ptr<Entry> entry = Use(model_id, blob);
  const std::lock_guard load_lock(entry->load_mutex);
  entry->put = std::move(snapshot);
}

void ModelCache::Drop(const std::string& blob) {
  decltype(entries_)::node_type dropped;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  dropped = entries_.extract(blob);
}

std::vector<ModelCache::Loaded> ModelCache::List() const {
  std::vector<Loaded> all;
  const std::lock_guard lock(mutex_);
  all.reserve(entries_.size());
  for (const auto& [blob, entry] : entries_) all.push_back(entry->loaded);
  return all;
}

std::shared_ptr<ModelCache::Entry> ModelCache::Use(const std::string& model_id,
                                                   const std::string& blob) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[blob];
  if (entry == nullptr) {
    entry = std::make_shared<Entry>();
    entry->loaded = {.model_id = model_id, .blob = blob};
  }
  entry->loaded.last_use = std::chrono::steady_clock::now();
  return entry;
}

std::shared_ptr<LiveModel> ModelCache::LiveIn(const Entry& entry) const {
  const std::lock_guard lock(mutex_);
  return entry.loaded.live;
}

}  // namespace lowdim::server
