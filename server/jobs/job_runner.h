#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "core/base/progress.h"
#include "core/base/thread_pool.h"
#include "server/limits.h"
#include "server/store/store.h"

namespace lowdim::server {

class Collector;
class Compactor;
class Metrics;
class Encoders;
class ModelCache;
class Reservation;

// Runs the catalog's queued jobs at low priority, each on a thread of its own with the help of the
// pool. turns.h says when each starts. The catalog holds every job's state, and for other replicas
// a recent copy of the running ones' progress. Thread-safe.
class JobRunner {
 public:
  JobRunner(const Store& store, ModelCache& models, Encoders& encoders, Collector& collector,
            Compactor& compactor, const Limits& limits, ThreadPool& pool, Metrics& metrics);
  ~JobRunner();

  // `serves` says whether to keep the fitted models in memory.
  void Start(bool serves);
  // Queues the running jobs again, for the next server, and ends every Watch. Does not wait.
  void Stop();
  // Returns whether the threads of all jobs, or of one model's, ended in time.
  bool WaitUntilIdle(std::chrono::system_clock::time_point deadline,
                     const std::string& model_id = "");

  // Call this after a job was queued or cancelled in the catalog.
  void JobsChanged();
  // Renews the leases that keep other replicas from taking the running jobs. This is also how the
  // runner learns of a cancellation on another replica.
  Status RenewLeases();

  // Adds the phase and the fraction done, if the job runs here.
  void AddProgress(v1::Job& job) const;

  // Calls `observe` with the job now, soon after each change and at least a few times a second,
  // until the job has ended or `observe` fails. Returns the ended job.
  StatusOr<v1::Job> Watch(const std::string& job_id,
                          const std::function<Status(const v1::Job&)>& observe);

 private:
  // One run of a job. An attempt that is withdrawn gives up its place at once, though its thread
  // may be inside a library that cannot be interrupted.
  struct Attempt {
    Claim claim;
    Progress progress;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::atomic<bool> withdrawn = false;
    std::atomic<bool> deferred = false;  // It is to go back to the queue, for lack of memory.
    std::thread thread;
  };
  using Attempts = std::vector<std::shared_ptr<Attempt>>;

  void Dispatch();
  Status TryToClaim();
  void Run(const std::shared_ptr<Attempt>& attempt);
  Status Execute(Attempt& attempt);
  void Record(const Attempt& attempt, const Status& status);
  Status Reserve(Attempt& attempt, Reservation& reserved, uint64_t bytes) const;
  Status CheckStop(const Attempt& attempt) const;
  void KeepTrying(const std::function<Status()>& step);
  Attempts current() const;
  void Announce();

  const Store& store_;
  ModelCache& models_;
  Encoders& encoders_;
  Collector& collector_;
  Compactor& compactor_;
  const Limits& limits_;
  ThreadPool& pool_;
  Metrics& metrics_;
  bool serves_ = true;

  // It is held from claiming a job until the job is in current_, so that no cancellation or stop
  // falls in between.
  std::mutex claim_mutex_;
  mutable std::mutex mutex_;  // Guards the five fields below. Lock it after claim_mutex_.
  Attempts current_;          // The oldest comes first.
  Attempts ended_;            // Their threads have yet to be joined.
  std::set<std::string> deferred_;
  uint64_t changes_ = 0;
  bool stopping_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace lowdim::server
