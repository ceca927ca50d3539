#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/memory/guard.h"
#include "server/models/live_model.h"

namespace lowdim::server {

struct OpenModel {
  Head head;
  std::shared_ptr<LiveModel> live;
  std::shared_ptr<const Snapshot> snapshot;
  // The catalog did not answer, so this is what was in memory, and `head` has only the version.
  bool is_stale = false;

  const Map& map() const { return snapshot->model.map(); }
  const Corpus& corpus() const { return snapshot->model.corpus(); }
};

// Loads versions on first use, and unloads those that were used longest ago when memory is short.
// The catalog alone says which is active and how far its log has come, so the cache is keyed by
// file and needs no telling of other replicas' writes. Thread-safe; loading one model does not hold
// up the others.
class ModelCache {
 public:
  using Time = std::chrono::steady_clock::time_point;
  enum class Need : uint8_t { kMap, kDocuments };

  struct Loaded {
    std::string model_id;
    std::string blob;
    std::weak_ptr<LiveModel> live;  // Empty until its first use.
    Time last_use;
  };

  // `pool` replays logs, and `on_replay` is called after each time.
  ModelCache(const Store& store, ThreadPool& pool, const Limits& limits,
             std::function<void()> on_replay);

  // With kDocuments the snapshot has every acknowledged write. RESOURCE_EXHAUSTED if the version's
  // files, with those of the others in use, are larger than the limit.
  StatusOr<OpenModel> Open(const std::string& model_id, Need need = Need::kDocuments,
                           uint64_t version = kActiveVersion, bool may_be_stale = false);

  // Keeps a version that is about to be published, to spare reading it back from `blob`.
  void Put(const std::string& model_id, const Blob& blob, Snapshot snapshot);
  void Drop(const std::string& blob);
  void MakeRoom(uint64_t bytes) { guard_.MakeRoom(bytes); }

  std::vector<Loaded> List() const;
  // How many versions have had to make room.
  uint64_t unloaded() const { return unloaded_; }

 private:
  struct Entry {
    std::mutex load_mutex;  // Guards the next three.
    std::optional<Snapshot> put;
    Status failure;  // Of the last load.
    Time failed;

    std::string model_id;
    uint64_t version = 0;
    uint64_t bytes = 0;
    std::shared_ptr<LiveModel> live;
    Time last_use;
    Time last_active;  // When it was last seen to be the active version.
  };

  static bool IsInUse(const std::shared_ptr<Entry>& entry);

  std::optional<OpenModel> OpenAsLastSeen(const std::string& model_id, uint64_t version);
  StatusOr<OpenModel> OpenAt(const std::string& model_id, const Head& head, Need need);
  Status AwaitLoad(Entry& entry, const Head& head);
  Status Load(Entry& entry, const Head& head);
  void DropModel(const std::string& model_id);
  std::shared_ptr<Entry> Use(const std::string& model_id, const Head& head);
  std::shared_ptr<LiveModel> LiveIn(const Entry& entry) const;
  uint64_t BytesInUse() const;
  bool UnloadIdle(uint64_t bytes);

  const Store& store_;
  ThreadPool& pool_;
  const Limits& limits_;
  const std::function<void()> on_replay_;
  mutable std::mutex mutex_;  // Guards entries_, and the other fields of each.
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
  std::atomic<uint64_t> waiting_ = 0;
  std::atomic<uint64_t> loading_bytes_ = 0;
  std::atomic<uint64_t> unloaded_ = 0;
  MemoryGuard guard_;
};

}  // namespace lowdim::server
