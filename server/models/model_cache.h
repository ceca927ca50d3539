#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/memory/guard.h"
#include "server/models/live_model.h"

namespace lowdim::server {

// A version that is ready for one request. Its head is the catalog's record of its files and log.
struct OpenModel {
  Head head;
  std::shared_ptr<LiveModel> live;
  std::shared_ptr<const Snapshot> snapshot;
  // If true, the catalog did not answer: the snapshot is what was in memory, and `head` has only
  // the version.
  bool is_stale = false;

  const Map& map() const { return snapshot->model.map(); }
  const Corpus& corpus() const { return snapshot->model.corpus(); }
  // Returns whether the first write has yet to set the kind of input.
  bool is_blank() const { return map().parts().is_blank && snapshot->position == 0; }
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
    std::string blob;
    std::weak_ptr<LiveModel> live;  // It is empty until the version is first used.
    Time last_use;
  };

  using OnChange = std::function<void(const std::string& model_id)>;

  // `pool` replays logs, and `on_change` is called after each load or replay.
  ModelCache(const Store& store, ThreadPool& pool, const Limits& limits, OnChange on_change);

  // With kDocuments the snapshot has every acknowledged write. Returns RESOURCE_EXHAUSTED if the
  // version is larger than the limit, or if there is no room for it now.
  StatusOr<OpenModel> Open(const std::string& model_id, Need need = Need::kDocuments,
                           uint64_t version = kActiveVersion, bool may_be_stale = false);

  // Opens the active version with every write, whatever its size. If the cache cannot take it, it
  // is loaded for this caller alone.
  StatusOr<OpenModel> OpenAtAnyCost(const std::string& model_id);

  // Keeps a version that is about to be published, to spare reading it back from `blob`.
  void Put(const std::string& model_id, const Blob& blob, Snapshot snapshot);
  void Drop(const std::string& blob);
  MemoryAccount& memory() { return account_; }
  const MemoryAccount& memory() const { return account_; }
  bool is_overrun() const { return guard_.is_overrun(); }

  size_t size() const;
  std::vector<std::string> ListIds() const;
  std::vector<Loaded> List(const std::string& model_id) const;
  // Returns how many versions have been unloaded to make room.
  uint64_t unloaded() const { return unloaded_; }

 private:
  struct Entry {
    explicit Entry(MemoryAccount& account) : put_memory(account, Holder::kLongLived) {}

    Reservation put_memory;
    std::mutex load_mutex;  // Guards the next four.
    std::optional<Snapshot> put;
    std::optional<std::string>
        // It names a file of changes that made the version too large, so that it is not fetched
        // again.
        too_large_with;
    Status failure;  // This is how the last load ended.
    Time failed;

    uint64_t version = 0;
    std::shared_ptr<LiveModel> live;
    Time last_use;
    Time last_active;  // This is when it was last seen to be the active version.
  };

  // The key is the model's ID and then the name of the version's file.
  using Entries = std::map<std::pair<std::string, std::string>, std::shared_ptr<Entry>>;

  static bool IsInUse(const std::shared_ptr<Entry>& entry);

  std::optional<OpenModel> OpenAsLastSeen(const std::string& model_id, uint64_t version);
  StatusOr<OpenModel> OpenAt(const std::string& model_id, const Head& head, Need need);
  Status AwaitLoad(Entry& entry, const Head& head);
  Status Load(Entry& entry, const Head& head);
  void DropModel(const std::string& model_id);
  std::shared_ptr<Entry> Use(const std::string& model_id, const Head& head);
  std::shared_ptr<LiveModel> LiveIn(const Entry& entry) const;
  std::ranges::subrange<Entries::const_iterator> EntriesOf(const std::string& model_id) const;
  std::shared_ptr<Entry> Remove(Entries::const_iterator place);
  bool UnloadIdle(uint64_t bytes, bool all);

  const Store& store_;
  ThreadPool& pool_;
  const Limits& limits_;
  const OnChange on_change_;
  MemoryAccount account_;
  mutable std::mutex mutex_;  // Guards the next two, and the other fields of each entry.
  Entries entries_;
  std::unordered_map<std::string, Entries::const_iterator> by_blob_;
  std::atomic<uint64_t> waiting_ = 0;
  std::atomic<uint64_t> unloaded_ = 0;
  MemoryGuard guard_;
};

}  // namespace lowdim::server
