#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/models/live_model.h"

namespace lowdim::server {

struct OpenModel {
  Head head;
  std::shared_ptr<LiveModel> live;
  std::shared_ptr<const Snapshot> snapshot;

  const Map& map() const { return snapshot->model.map(); }
  const Corpus& corpus() const { return snapshot->model.corpus(); }
};

// Loads versions on first use. The catalog alone says which is active and how far its log has come,
// so the cache is keyed by file and is never stale. Thread-safe; loading one model does not hold up
// the others.
class ModelCache {
 public:
  enum class Need : uint8_t { kMap, kDocuments };

  struct Loaded {
    std::string model_id;
    std::string blob;
    std::shared_ptr<LiveModel> live;  // Null until its first use.
    std::chrono::steady_clock::time_point last_use;
  };

  // `pool` replays logs.
  ModelCache(const Store& store, ThreadPool& pool) : store_(store), pool_(pool) {}

  // With kDocuments the snapshot has every acknowledged write.
  StatusOr<OpenModel> Open(const std::string& model_id, Need need = Need::kDocuments,
                           uint64_t version = kActiveVersion);

  // Keeps a version that is about to be published, to spare reading it back from `blob`.
  void Put(const std::string& model_id, const std::string& blob, Snapshot snapshot);
  void Drop(const std::string& blob);
  std::vector<Loaded> List() const;

 private:
  struct Entry {
    std::mutex load_mutex;  // Guards `put`.
    std::optional<Snapshot> put;
    Loaded loaded;
  };

  StatusOr<OpenModel> OpenAt(const std::string& model_id, const Head& head, Need need);
  std::shared_ptr<Entry> Use(const std::string& model_id, const std::string& blob);
  std::shared_ptr<LiveModel> LiveIn(const Entry& entry) const;

  const Store& store_;
  ThreadPool& pool_;
  mutable std::mutex mutex_;  // Guards entries_, and what is loaded in each.
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace lowdim::server
