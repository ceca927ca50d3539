#include "server/models/model_cache.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "server/errors.h"
#include "server/models/model_files.h"

namespace lowdim::server {

ModelCache::ModelCache(const Store& store, ThreadPool& pool, const Limits& limits,
                       OnChange on_change)
    : store_(store),
      pool_(pool),
      limits_(limits),
      on_change_(std::move(on_change)),
      account_(limits.memory, std::bind_front(&ModelCache::UnloadIdle, this)),
      guard_(limits.memory.value, [this](uint64_t bytes) { return UnloadIdle(bytes, false); }) {}

StatusOr<OpenModel> ModelCache::Open(const std::string& model_id, Need need, uint64_t version,
                                     bool may_be_stale) {
  Head missing;
  for (Status error;;) {
    StatusOr<Head> head = store_.catalog->GetHead(model_id, version);
    if (absl::IsNotFound(head.status()) && version == kActiveVersion) DropModel(model_id);
    if (absl::IsUnavailable(head.status()) && may_be_stale) {
      if (std::optional held = OpenAsLastSeen(model_id, version)) return *std::move(held);
    }
    LOWDIM_RETURN_IF_ERROR(head.status());
    if (head->model_blob == missing.model_blob && head->changes_blob == missing.changes_blob) {
      return DataLoss("model {}: a file is missing: {}", Quoted(model_id), Message(error));
    }
    StatusOr<OpenModel> open = OpenAt(model_id, *head, need);
    if (open.ok()) return open;
    error = open.status();
    if (!absl::IsNotFound(error)) {
      return Reworded(error, "model {}: {}", Quoted(model_id), Message(error));
    }
    // The model may have been replaced, deleted or compacted since the look-up, so ask again.
    Drop(head->model_blob);
    missing = *std::move(head);
  }
}

StatusOr<OpenModel> ModelCache::OpenAtAnyCost(const std::string& model_id) {
  if (StatusOr<OpenModel> open = Open(model_id); !absl::IsResourceExhausted(open.status()))
    return open;
  LOWDIM_ASSIGN_OR_RETURN(const Head head, store_.catalog->GetHead(model_id, kActiveVersion));
  const StatusOr<VersionFiles> files = VersionFiles::Open(head, store_, limits_.memory.value);
  // Open knows what a missing file may mean.
  if (absl::IsNotFound(files.status())) return Open(model_id);
  LOWDIM_RETURN_IF_ERROR(files.status());
  Reservation loading(account_, Holder::kEssential);
  LOWDIM_RETURN_IF_ERROR(loading.GrowTo(files->footprint().peak()));
  LOWDIM_ASSIGN_OR_RETURN(Model model, files->Load());
  OpenModel open{
      head, std::make_shared<LiveModel>(store_, account_, head.generation,
                                        Snapshot{std::move(model), head.saved_position}, true)};
  loading.Set(0);
  LOWDIM_ASSIGN_OR_RETURN(open.snapshot, open.live->At(head, Context(&pool_)));
  return open;
}

std::optional<OpenModel> ModelCache::OpenAsLastSeen(const std::string& model_id, uint64_t version) {
  const std::lock_guard lock(mutex_);
  Entry* found = nullptr;
  for (const auto& [key, entry] : EntriesOf(model_id)) {
    if (entry->live == nullptr) continue;
    if (version == kActiveVersion ? entry->last_active > (found ? found->last_active : Time())
                                  : entry->version == version) {
      found = entry.get();
    }
  }
  if (found == nullptr) return std::nullopt;
  found->last_use = std::chrono::steady_clock::now();
  return OpenModel{{.version = found->version}, found->live, found->live->current(), true};
}

StatusOr<OpenModel> ModelCache::OpenAt(const std::string& model_id, const Head& head, Need need) {
  const std::shared_ptr<Entry> entry = Use(model_id, head);
  OpenModel open{.head = head, .live = LiveIn(*entry)};
  if (open.live == nullptr) {
    LOWDIM_RETURN_IF_ERROR(AwaitLoad(*entry, head));
    open.live = LiveIn(*entry);
    on_change_(model_id);
  }
  open.snapshot = open.live->current();
  if (need == Need::kMap || open.snapshot->position >= head.position) return open;
  // A replay serves every later request too, so no one request's deadline stops it.
  LOWDIM_ASSIGN_OR_RETURN(open.snapshot, open.live->At(head, Context(&pool_)));
  on_change_(model_id);
  return open;
}

// A store that hangs, or a large file that is damaged, must not gather every call that the server
// may have. So only half of them may wait, and those that waited for a failure share it.
Status ModelCache::AwaitLoad(Entry& entry, const Head& head) {
  const Time arrival = std::chrono::steady_clock::now();
  const uint64_t waiting = waiting_++;
  const absl::Cleanup leave = [this] { --waiting_; };
  if (waiting > limits_.calls.value / 2) {
    return AsOverload(Error(StatusCode::kResourceExhausted,
                            "half of the calls in flight wait for models to load ({})",
                            limits_.calls.flag));
  }
  const std::lock_guard load_lock(entry.load_mutex);
  if (LiveIn(entry) != nullptr) return OkStatus();
  if (entry.failed > arrival && !absl::IsNotFound(entry.failure)) return entry.failure;
  entry.failure = Load(entry, head);
  if (!entry.failure.ok()) entry.failed = std::chrono::steady_clock::now();
  return entry.failure;
}

Status ModelCache::Load(Entry& entry, const Head& head) {
  std::optional<Snapshot> start = std::exchange(entry.put, std::nullopt);
  Reservation loading(account_, Holder::kLongLived);
  if (!start) {
    if (entry.too_large_with == head.changes_blob) return entry.failure;
    LOWDIM_ASSIGN_OR_RETURN(const VersionFiles files,
                            VersionFiles::Open(head, store_, limits_.memory.value));
    const uint64_t bytes = files.footprint().peak();
    if (bytes > limits_.memory.value) {
      entry.too_large_with = head.changes_blob;
      return TooLargeToLoad(bytes, limits_.memory);
    }
    LOWDIM_RETURN_IF_ERROR(loading.GrowTo(bytes));
    guard_.MakeRoom(bytes);
    LOWDIM_ASSIGN_OR_RETURN(Model model, files.Load());
    start = {std::move(model), head.saved_position};
  }
  auto live = std::make_shared<LiveModel>(store_, account_, head.generation, *std::move(start));
  entry.put_memory.Set(0);
  const std::lock_guard lock(mutex_);
  entry.live = std::move(live);
  return OkStatus();
}

void ModelCache::Put(const std::string& model_id, const Blob& blob, Snapshot snapshot) {
  const std::shared_ptr<Entry> entry = Use(model_id, {.model_blob = blob.name});
  const std::lock_guard load_lock(entry->load_mutex);
  entry->put_memory.Set(snapshot.model.FittedFootprint().held +
                        snapshot.model.corpus().WrittenFootprint().held);
  entry->put = std::move(snapshot);
}

void ModelCache::Drop(const std::string& blob) {
  std::shared_ptr<Entry> dropped;  // It is freed after the lock is released.
  const std::lock_guard lock(mutex_);
  if (const auto found = by_blob_.find(blob); found != by_blob_.end())
    dropped = Remove(found->second);
}

// Keeps any version that a fit is about to publish.
void ModelCache::DropModel(const std::string& model_id) {
  for (const Loaded& loaded : List(model_id)) {
    if (!loaded.live.expired()) Drop(loaded.blob);
  }
}

size_t ModelCache::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

std::vector<std::string> ModelCache::ListIds() const {
  std::vector<std::string> ids;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : entries_) {
    if (ids.empty() || ids.back() != key.first) ids.push_back(key.first);
  }
  return ids;
}

std::vector<ModelCache::Loaded> ModelCache::List(const std::string& model_id) const {
  std::vector<Loaded> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : EntriesOf(model_id))
    all.push_back({key.second, entry->live, entry->last_use});
  return all;
}

std::shared_ptr<ModelCache::Entry> ModelCache::Use(const std::string& model_id, const Head& head) {
  const std::lock_guard lock(mutex_);
  auto known = by_blob_.find(head.model_blob);
  if (known == by_blob_.end()) {
    const auto made =
        entries_.emplace(std::pair(model_id, head.model_blob), std::make_shared<Entry>(account_));
    known = by_blob_.emplace(head.model_blob, made.first).first;
  }
  const std::shared_ptr<Entry>& entry = known->second->second;
  entry->version = head.version;
  entry->last_use = std::chrono::steady_clock::now();
  if (head.is_active) entry->last_active = entry->last_use;
  return entry;
}

std::shared_ptr<LiveModel> ModelCache::LiveIn(const Entry& entry) const {
  const std::lock_guard lock(mutex_);
  return entry.live;
}

bool ModelCache::IsInUse(const std::shared_ptr<Entry>& entry) {
  return entry.use_count() > 1 || entry->live.use_count() > 1;
}

std::ranges::subrange<ModelCache::Entries::const_iterator> ModelCache::EntriesOf(
    const std::string& model_id) const {
  return {entries_.lower_bound({model_id, ""}), entries_.lower_bound({model_id + '\0', ""})};
}

std::shared_ptr<ModelCache::Entry> ModelCache::Remove(Entries::const_iterator place) {
  by_blob_.erase(place->first.second);
  return std::move(entries_.extract(place).mapped());
}

bool ModelCache::UnloadIdle(uint64_t bytes, bool all) {
  std::vector<std::shared_ptr<Entry>> dropped;  // It is freed after the lock is released.
  const std::lock_guard lock(mutex_);
  const auto bytes_of = [](const Entry& entry) {
    return entry.live != nullptr ? entry.live->bytes() : entry.put_memory.bytes();
  };
  std::vector<Entries::const_iterator> loaded;
  for (auto item = entries_.begin(); item != entries_.end(); ++item) {
    if (bytes_of(*item->second) > 0) loaded.emplace_back(item);
  }
  std::ranges::sort(loaded, {}, [](const auto& item) { return item->second->last_use; });
  if (!all && !loaded.empty()) loaded.pop_back();
  uint64_t freed = 0;
  for (const Entries::const_iterator item : loaded) {
    if (freed >= bytes) break;
    if (IsInUse(item->second)) continue;
    freed += bytes_of(*item->second);
    dropped.push_back(Remove(item));
  }
  unloaded_ += dropped.size();
  return !dropped.empty();
}

}  // namespace lowdim::server
