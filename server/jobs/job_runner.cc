#include "server/jobs/job_runner.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "core/reducers/loss_curve.h"
#include "server/jobs/turns.h"
#include "server/jobs/work.h"
#include "server/models/compactor.h"
#include "server/monitoring/logging.h"
#include "server/monitoring/metrics.h"

namespace lowdim::server {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod{100};
constexpr std::chrono::milliseconds kRetryPeriod{1000};
constexpr std::chrono::milliseconds kBusyPeriod{400};

// With a void lease there is nothing left to record.
Status UnlessVoid(const Status& status) { return absl::IsAborted(status) ? OkStatus() : status; }

struct Work {
  const char* doing;
  Status (*run)(const JobContext&, const Context&);
};

Work WorkFor(v1::JobKind kind) {
  if (kind == v1::JOB_KIND_EVALUATE) return {"evaluating on", RunEvaluateJob};
  if (kind == v1::JOB_KIND_COMPARE) return {"comparing on", RunCompareJob};
  return {"fitting to", RunFitJob};
}

void Describe(const Progress& progress, v1::Job& job) {
  job.set_phase(progress.phase());
  job.set_fraction_done(progress.fraction());
  job.clear_loss_curve();
  CurveToProto(progress.curve(), *job.mutable_loss_curve());
}

}  // namespace

JobRunner::JobRunner(const Store& store, ModelCache& models, Encoders& encoders,
                     Collector& collector, Compactor& compactor, const Limits& limits,
                     ThreadPool& pool, Metrics& metrics)
    : store_(store),
      models_(models),
      encoders_(encoders),
      collector_(collector),
      compactor_(compactor),
      limits_(limits),
      pool_(pool),
      metrics_(metrics) {}

JobRunner::~JobRunner() {
  Stop();
  if (thread_.joinable()) thread_.join();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return current_.empty(); });
  lock.unlock();
  for (const auto& attempt : ended_) attempt->thread.join();
}

void JobRunner::Start(bool serves) {
  serves_ = serves;
  thread_ = std::thread([this] { Dispatch(); });
}

void JobRunner::Stop() {
  const std::lock_guard claim_lock(claim_mutex_);
  for (const auto& attempt : current()) {
    // If this fails, the lease lapses.
    store_.catalog->Requeue(attempt->claim.lease).IgnoreError();
    attempt->withdrawn = true;
  }
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool JobRunner::WaitUntilIdle(std::chrono::system_clock::time_point deadline,
                              const std::string& model_id) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] {
    return std::ranges::none_of(current_, [&](const auto& attempt) {
      return model_id.empty() || (attempt->withdrawn && attempt->claim.job.model_id() == model_id);
    });
  });
}

void JobRunner::JobsChanged() {
  const std::lock_guard claim_lock(claim_mutex_);
  for (const auto& attempt : current()) {
    const StatusOr<v1::Job> job = store_.catalog->GetJob(attempt->claim.job.id());
    if (job.ok() && HasEnded(*job)) attempt->withdrawn = true;
  }
  Announce();
}

Status JobRunner::RenewLeases() {
  for (const auto& attempt : current()) {
    if (attempt->withdrawn) continue;
    v1::Job progress;
    Describe(attempt->progress, progress);
    const Status status = store_.catalog->Renew(attempt->claim.lease, progress);
    if (!absl::IsAborted(status)) LOWDIM_RETURN_IF_ERROR(status);
    if (status.ok()) continue;
    attempt->withdrawn = true;
    Announce();
  }
  return OkStatus();
}

void JobRunner::AddProgress(v1::Job& job) const {
  // A running job that has a version is a purge that is erasing.
  if (job.state() != v1::JOB_STATE_RUNNING || job.version() != 0) return;
  for (const auto& attempt : current()) {
    const Lease& lease = attempt->claim.lease;
    if (lease.job_id == job.id() && lease.attempt == job.attempts())
      Describe(attempt->progress, job);
  }
}

StatusOr<v1::Job> JobRunner::Watch(const std::string& job_id,
                                   const std::function<Status(const v1::Job&)>& observe) {
  v1::Job shown;
  std::unique_lock lock(mutex_);
  while (true) {
    const uint64_t seen = changes_;
    const bool stopping = stopping_;
    lock.unlock();
    StatusOr<v1::Job> job = store_.catalog->GetJob(job_id);
    // Once the job is known, a watcher sits out the catalog's absence, as the job does.
    if (!absl::IsUnavailable(job.status()) || shown.id().empty())
      LOWDIM_RETURN_IF_ERROR(job.status());
    if (job.ok()) {
      AddProgress(*job);
      // A job that ends between the two reads above would seem to have gone back.
      const bool went_back =
          job->state() == v1::JOB_STATE_RUNNING &&
          (job->phase().empty() ||
           (job->attempts() == shown.attempts() && job->fraction_done() < shown.fraction_done()));
      if (!went_back) shown = *std::move(job);
    }
    if (!shown.id().empty()) LOWDIM_RETURN_IF_ERROR(observe(shown));
    if (!shown.id().empty() && HasEnded(shown)) return shown;
    if (stopping) {
      return Error(StatusCode::kUnavailable,
                   "the server is stopping; job {} will run when it is back, or on another replica",
                   job_id);
    }
    lock.lock();
    changed_.wait_for(lock, kWatchPeriod, [&] { return changes_ != seen || stopping_; });
  }
}

JobRunner::Attempts JobRunner::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void JobRunner::Announce() {
  const std::lock_guard lock(mutex_);
  ++changes_;
  changed_.notify_all();
}

void JobRunner::Dispatch() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const uint64_t seen = changes_;
    const Attempts ended = std::exchange(ended_, {});
    lock.unlock();
    for (const auto& attempt : ended) attempt->thread.join();
    const Status status = CatchExceptions([&] { return TryToClaim(); });
    if (!status.ok()) spdlog::warn("could not start a job: {}", Message(status));
    lock.lock();
    changed_.wait_for(lock, current_.empty() || !status.ok() ? kRetryPeriod : kBusyPeriod,
                      [&] { return changes_ != seen || stopping_; });
  }
}

Status JobRunner::TryToClaim() {
  constexpr size_t kMostThreads = 16;
  const Attempts attempts = current();
  std::vector<RunningJob> running;
  for (const auto& attempt : attempts) {
    if (!attempt->withdrawn)
      running.push_back(
          {attempt->claim.job.rows(), std::chrono::steady_clock::now() - attempt->start});
  }
  if (!HasPlaceBeside(running) || attempts.size() >= kMostThreads) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(const bool has_work, store_.catalog->HasWork());
  if (!has_work) return OkStatus();
  // Without this check an outage, or one replica's expired keys, would end every job in the queue.
  LOWDIM_RETURN_IF_ERROR(store_.Ping());
  const std::lock_guard claim_lock(claim_mutex_);
  std::unique_lock lock(mutex_);
  if (stopping_) return OkStatus();
  const std::set<std::string> deferred = deferred_;
  lock.unlock();
  LOWDIM_ASSIGN_OR_RETURN(std::optional<Claim> claim, store_.catalog->ClaimJob([&](auto ready) {
    return ChooseNextJob(ready, running, deferred);
  }));
  if (!claim) return OkStatus();
  const auto attempt = std::make_shared<Attempt>();
  attempt->claim = *std::move(claim);
  lock.lock();
  const Status started = CatchExceptions([&] {
    attempt->thread = std::thread([this, attempt] { Run(attempt); });
    return OkStatus();
  });
  if (started.ok()) current_.push_back(attempt);
  lock.unlock();
  if (!started.ok())
    KeepTrying([&] { return UnlessVoid(store_.catalog->Requeue(attempt->claim.lease)); });
  return started;
}

void JobRunner::Run(const std::shared_ptr<Attempt>& attempt) {
  LowerThreadPriority();
  const v1::Job& job = attempt->claim.job;
  const LogScope scope;
  LogScope::Add("job", job.id());
  LogScope::Add("model", job.model_id());
  Record(*attempt, CatchExceptions([&] { return Execute(*attempt); }));
  if (job.purge()) {  // A commit that seemed to fail may have published it too.
    compactor_.WaitForCheckpoint(job.model_id());  // One may be copying what was purged.
    KeepTrying([&] { return store_.catalog->LeaveToCollector(attempt->claim.lease); });
  }
  collector_.Wake();
  const std::lock_guard lock(mutex_);
  if (attempt->deferred) {
    deferred_.insert(job.id());
  } else {
    deferred_.clear();
  }
  std::erase(current_, attempt);
  ended_.push_back(attempt);
  ++changes_;
  changed_.notify_all();
}

Status JobRunner::Execute(Attempt& attempt) {
  const v1::Job& job = attempt.claim.job;
  const Work work = WorkFor(job.kind());
  spdlog::info("{} {} rows, attempt {}", work.doing, job.rows(), job.attempts());
  Reservation reserved(models_.memory(), Holder::kLongLived);
  const MemoryBudget memory(limits_.memory.value,
                            [&](size_t bytes) { return Reserve(attempt, reserved, bytes); });
  const Context context(&pool_, [&] { return CheckStop(attempt); }, &attempt.progress);
  return work.run({attempt.claim, store_, models_, encoders_, limits_, attempt.progress, reserved,
                   memory, serves_},
                  context);
}

// The oldest job waits for memory, and the others step back for it, so that none waits for ever.
Status JobRunner::Reserve(Attempt& attempt, Reservation& reserved, uint64_t bytes) const {
  while (!reserved.GrowTo(bytes).ok()) {
    const Attempts attempts = current();
    const auto oldest = std::ranges::find_if(
        attempts, [](const auto& one) { return !one->withdrawn && !one->deferred; });
    if (oldest != attempts.end() && oldest->get() != &attempt) attempt.deferred = true;
    LOWDIM_RETURN_IF_ERROR(CheckStop(attempt));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return OkStatus();
}

Status JobRunner::CheckStop(const Attempt& attempt) const {
  if (attempt.withdrawn || attempt.deferred) return Error(StatusCode::kCancelled, "withdrawn");
  if (!models_.is_overrun() || models_.memory().is_overdrawn()) return OkStatus();
  return Error(StatusCode::kResourceExhausted,
               "the job took more memory than was estimated, and than the server has");
}

void JobRunner::Record(const Attempt& attempt, const Status& status) {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - attempt.start;
  const Lease& lease = attempt.claim.lease;
  if (status.ok()) {
    metrics_.JobRan("succeeded", time.count());
  } else if (attempt.withdrawn) {
    metrics_.JobRan("stopped", time.count());
    spdlog::info("the job was stopped");
  } else if (attempt.deferred) {
    metrics_.JobRan("stopped", time.count());
    spdlog::info("the job waits for the memory of another");
    KeepTrying([&] { return UnlessVoid(store_.catalog->Requeue(lease)); });
  } else {
    const bool may_pass =
        absl::IsUnavailable(status) || absl::IsAborted(status) || !store_.Ping().ok();
    metrics_.JobRan(may_pass ? "stopped" : "failed", time.count());
    spdlog::warn("the job {}: {}", may_pass ? "was interrupted" : "failed",
                 Redacted(Message(status)));
    KeepTrying([&] {
      return UnlessVoid(may_pass ? store_.catalog->Interrupt(lease, status)
                                 : store_.catalog->Fail(lease, status));
    });
  }
}

// The catalog may be failing for the job's own reason, such as a full disk. Giving up would leave
// the job running for ever, and block its model.
void JobRunner::KeepTrying(const std::function<Status()>& step) {
  while (true) {
    const Status status = CatchExceptions(step);
    if (status.ok()) return;
    spdlog::warn("could not end a job: {}", Message(status));
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, kRetryPeriod, [&] { return stopping_; })) return;
  }
}

}  // namespace lowdim::server
