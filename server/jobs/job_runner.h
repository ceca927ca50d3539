#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/base/progress.h"
#include "core/base/thread_pool.h"
#include "server/limits.h"
#include "server/store/store.h"

namespace lowdim::server {

class Collector;
class Compactor;
class Metrics;
class ModelCache;

// Runs the catalog's queued jobs one at a time, each on all cores and at low priority. The catalog
// holds every job's state, and for other replicas a recent copy of the running one's progress.
// Thread-safe.
class JobRunner {
 public:
  JobRunner(const Store& store, ModelCache& models, Collector& collector, Compactor& compactor,
            const Limits& limits, ThreadPool& pool, Metrics& metrics);
  ~JobRunner();

  // `serves` says whether to keep the fitted models in memory.
  void Start(bool serves);
  // Queues the running job again, for the next server, and ends every Watch. Does not wait.
  void Stop();
  bool WaitUntilIdle(std::chrono::system_clock::time_point deadline);

  // To be called after a job was queued or cancelled in the catalog.
  void JobsChanged();
  // Also learns of a cancellation on another replica.
  Status RenewLease();

  // Adds the phase and the fraction done, if the job runs here.
  void AddProgress(v1::Job& job) const;

  // Calls `observe` with the job now, soon after each change and at least a few times a second,
  // until the job has ended or `observe` fails. Returns the ended job.
  StatusOr<v1::Job> Watch(const std::string& job_id,
                          const std::function<Status(const v1::Job&)>& observe);

 private:
  struct Attempt {
    Claim claim;
    Progress progress;
    std::atomic<bool> withdrawn = false;
  };

  void Run();
  std::shared_ptr<Attempt> NextAttempt();
  Status TryToClaim();
  void Execute(Attempt& attempt);
  void KeepTrying(const std::function<Status()>& step);
  std::shared_ptr<Attempt> current() const;

  const Store& store_;
  ModelCache& models_;
  Collector& collector_;
  Compactor& compactor_;
  const Limits& limits_;
  ThreadPool& pool_;
  Metrics& metrics_;
  bool serves_ = true;

  // Held from a claim until current_ is set, so that no cancellation or stop falls in between.
  std::mutex claim_mutex_;
  mutable std::mutex mutex_;  // Guards the three fields below. Taken after claim_mutex_.
  std::shared_ptr<Attempt> current_;
  uint64_t changes_ = 0;
  bool stopping_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace lowdim::server
