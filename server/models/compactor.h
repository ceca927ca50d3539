#pragma once

#include <cstdint>

#include "core/retrieval/merge.h"
#include "server/models/model_cache.h"
#include "server/store/collector.h"

namespace lowdim::server {

// Keeps the loaded models quick as they are written to, at low priority and beside their queries.
// It merges their segments in memory. Once a log is long, it saves a checkpoint: new files that
// take the log's place. It also unloads inactive versions that nobody uses. Thread-safe.
class Compactor {
 public:
  // A checkpoint waits until at least `least_changes` documents were written or deleted.
  Compactor(const Store& store, ModelCache& models, Collector& collector, ThreadPool& pool,
            uint64_t least_changes);

  // Says that a model has changed.
  void Wake();
  void WaitForCurrentCheckpoints() { checkpoints_.WaitForCurrentRun(); }

 private:
  Status MergeAll(MergeSize size, const Context::StopCheck& check_stop);
  Status TendAll(const Context::StopCheck& check_stop);
  Status Tend(const ModelCache::Loaded& loaded, const Context::StopCheck& check_stop);
  bool IsLogLong(const Head& head) const;

  const Store& store_;
  ModelCache& models_;
  Collector& collector_;
  ThreadPool& pool_;
  const uint64_t least_changes_;
  ModelCache::Time tended_;  // The start of the last good run of TendAll.
  ModelCache::Time all_tended_;
  Worker large_merges_;
  Worker small_merges_;  // After the one that it wakes.
  Worker checkpoints_;
};

}  // namespace lowdim::server
