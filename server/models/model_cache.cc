#include "server/models/model_cache.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "server/models/model_files.h"

namespace lowdim::server {
namespace {

// At the peak. Rows gain 8-bit copies, documents their objects and indexes, and the log is read,
// decoded and placed.
uint64_t BytesToLoad(const Head& head) {
  return head.file_bytes * 3 / 2 + 500 * head.documents + 3 * head.log_bytes;
}

}  // namespace

ModelCache::ModelCache(const Store& store, ThreadPool& pool, const Limits& limits,
                       std::function<void()> on_replay)
    : store_(store),
      pool_(pool),
      limits_(limits),
      on_replay_(std::move(on_replay)),
      guard_(limits.memory.value, [this](uint64_t bytes) { return UnloadIdle(bytes); }) {}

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
      return Error(error.code(), "model {}: {}", Quoted(model_id), Message(error));
    }
    // The model may have been replaced, deleted or compacted since the look-up, so ask again.
    Drop(head->model_blob);
    missing = *std::move(head);
  }
}

std::optional<OpenModel> ModelCache::OpenAsLastSeen(const std::string& model_id, uint64_t version) {
  const std::lock_guard lock(mutex_);
  Entry* found = nullptr;
  for (const auto& [blob, entry] : entries_) {
    if (entry->model_id != model_id || entry->live == nullptr) continue;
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
  }
  open.snapshot = open.live->current();
  if (need == Need::kMap || open.snapshot->position >= head.position) return open;
  // A replay serves every later request too, so no one request's deadline stops it.
  LOWDIM_ASSIGN_OR_RETURN(open.snapshot, open.live->At(head, Context(&pool_)));
  on_replay_();
  return open;
}

// A store that hangs, or a large file that is damaged, must not gather every call that the server
// may have. So only half of them may wait, and those that waited for a failure share it.
Status ModelCache::AwaitLoad(Entry& entry, const Head& head) {
  const Time arrival = std::chrono::steady_clock::now();
  const uint64_t waiting = waiting_++;
  const absl::Cleanup leave = [this] { --waiting_; };
  if (waiting > limits_.calls.value / 2) {
    return Error(StatusCode::kResourceExhausted,
                 "half of the calls in flight wait for models to load ({})", limits_.calls.flag);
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
  if (!start) {
    LOWDIM_RETURN_IF_ERROR(limits_.memory.Check(head.file_bytes, "the size of its files in bytes"));
    LOWDIM_RETURN_IF_ERROR(limits_.memory.Check(
        BytesInUse(), "the size in bytes of the models of the calls in flight"));
    const uint64_t bytes = BytesToLoad(head);
    loading_bytes_ += bytes;
    const absl::Cleanup loaded = [&] { loading_bytes_ -= bytes; };
    guard_.MakeRoom(loading_bytes_);
    LOWDIM_ASSIGN_OR_RETURN(Model model, LoadVersion(head, store_));
    start = {std::move(model), head.saved_position};
  }
  auto live = std::make_shared<LiveModel>(store_, head.generation, *std::move(start));
  const std::lock_guard lock(mutex_);
  entry.live = std::move(live);
  return OkStatus();
}

void ModelCache::Put(const std::string& model_id, const Blob& blob, Snapshot snapshot) {
  const std::shared_ptr<Entry> entry =
      Use(model_id, {.model_blob = blob.name, .file_bytes = blob.bytes});
  const std::lock_guard load_lock(entry->load_mutex);
  entry->put = std::move(snapshot);
}

void ModelCache::Drop(const std::string& blob) {
  decltype(entries_)::node_type dropped;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  dropped = entries_.extract(blob);
}

// Spares what a fit is about to publish.
void ModelCache::DropModel(const std::string& model_id) {
  std::vector<std::shared_ptr<Entry>> dropped;
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& item) {
    const bool goes = item.second->model_id == model_id && item.second->live != nullptr;
    if (goes) dropped.push_back(item.second);
    return goes;
  });
}

std::vector<ModelCache::Loaded> ModelCache::List() const {
  std::vector<Loaded> all;
  const std::lock_guard lock(mutex_);
  all.reserve(entries_.size());
  for (const auto& [blob, entry] : entries_)
    all.push_back({entry->model_id, blob, entry->live, entry->last_use});
  return all;
}

std::shared_ptr<ModelCache::Entry> ModelCache::Use(const std::string& model_id, const Head& head) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[head.model_blob];
  if (entry == nullptr) {
    entry = std::make_shared<Entry>();
    entry->model_id = model_id;
  }
  entry->version = head.version;
  entry->bytes = head.file_bytes;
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

uint64_t ModelCache::BytesInUse() const {
  uint64_t bytes = 0;
  const std::lock_guard lock(mutex_);
  for (const auto& [blob, entry] : entries_) bytes += IsInUse(entry) ? entry->bytes : 0;
  return bytes;
}

bool ModelCache::UnloadIdle(uint64_t bytes) {
  std::vector<decltype(entries_)::node_type> dropped;
  const std::lock_guard lock(mutex_);
  std::vector<decltype(entries_)::iterator> idle;
  for (auto item = entries_.begin(); item != entries_.end(); ++item) {
    if (!IsInUse(item->second)) idle.push_back(item);
  }
  std::ranges::sort(idle, {}, [](const auto& item) { return item->second->last_use; });
  for (uint64_t freed = 0; freed < bytes && dropped.size() < idle.size();) {
    dropped.push_back(entries_.extract(idle[dropped.size()]));
    freed += dropped.back().mapped()->bytes;
  }
  unloaded_ += dropped.size();
  return !dropped.empty();
}

}  // namespace lowdim::server
