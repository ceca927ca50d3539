#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "core/base/status.h"

namespace lowdim {
class Model;
}

namespace lowdim::server {

struct Store;

// One immutable version of a model. It stays whole while a request holds it, whatever happens to
// the model meanwhile.
struct ModelHandle {
  uint64_t version = 0;
  std::shared_ptr<const Model> model;
};

// Loads models on first use. The catalog alone says which version is active, so the cache is keyed
// by file and is never stale. Thread-safe; loading one model does not hold up the others.
class ModelCache {
 public:
  explicit ModelCache(const Store& store) : store_(store) {}

  StatusOr<ModelHandle> Get(const std::string& model_id);

  // Keeps a model that was just written to `blob`, to spare reading it back.
  void Put(const std::string& blob, std::shared_ptr<const Model> model);
  // To be called after the blob was deleted.
  void Drop(const std::string& blob);

 private:
  struct Entry {
    std::mutex mutex;  // Guards `model`, and is held while it loads.
    std::shared_ptr<const Model> model;
  };

  std::shared_ptr<Entry> EntryFor(const std::string& blob);
  StatusOr<std::shared_ptr<const Model>> Load(const std::string& blob);

  const Store& store_;
  std::mutex mutex_;  // Guards entries_.
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace lowdim::server
