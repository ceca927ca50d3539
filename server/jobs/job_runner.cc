#include "server/jobs/job_runner.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "server/convert/report.h"
#include "server/jobs/fit_job.h"
#include "server/jobs/study_jobs.h"
#include "server/models/compactor.h"
#include "server/monitoring/logging.h"
#include "server/monitoring/metrics.h"

namespace lowdim::server {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod{100};
constexpr std::chrono::seconds kRetryPeriod{1};

struct Work {
  const char* doing;
  Status (*run)(const Workshop&, const Context&);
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

JobRunner::JobRunner(const Store& store, ModelCache& models, Collector& collector,
                     Compactor& compactor, const Limits& limits, ThreadPool& pool, Metrics& metrics)
    : store_(store),
      models_(models),
      collector_(collector),
      compactor_(compactor),
      limits_(limits),
      pool_(pool),
      metrics_(metrics) {}

JobRunner::~JobRunner() {
  Stop();
  if (thread_.joinable()) thread_.join();
}

void JobRunner::Start(bool serves) {
  serves_ = serves;
  thread_ = std::thread([this] { Run(); });
}

void JobRunner::Stop() {
  const std::lock_guard claim_lock(claim_mutex_);
  if (const std::shared_ptr<Attempt> attempt = current()) {
    // If this fails, the lease lapses.
    store_.catalog->Requeue(attempt->claim.lease).IgnoreError();
    attempt->withdrawn = true;
  }
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool JobRunner::WaitUntilIdle(std::chrono::system_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return current_ == nullptr; });
}

void JobRunner::JobsChanged() {
  const std::lock_guard claim_lock(claim_mutex_);
  if (const std::shared_ptr<Attempt> attempt = current()) {
    const StatusOr<v1::Job> job = store_.catalog->GetJob(attempt->claim.job.id());
    if (job.ok() && HasEnded(*job)) attempt->withdrawn = true;
  }
  const std::lock_guard lock(mutex_);
  ++changes_;
  changed_.notify_all();
}

Status JobRunner::RenewLease() {
  const std::shared_ptr<Attempt> attempt = current();
  if (attempt == nullptr) return OkStatus();
  v1::Job progress;
  Describe(attempt->progress, progress);
  Status status = store_.catalog->Renew(attempt->claim.lease, progress);
  if (!absl::IsAborted(status)) return status;
  attempt->withdrawn = true;
  return OkStatus();
}

void JobRunner::AddProgress(v1::Job& job) const {
  const std::shared_ptr<Attempt> attempt = current();
  if (attempt == nullptr || attempt->claim.job.id() != job.id()) return;
  // With a version, it is a purge that is erasing.
  if (job.state() == v1::JOB_STATE_RUNNING && job.version() == 0 &&
      job.attempts() == attempt->claim.lease.attempt) {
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

std::shared_ptr<JobRunner::Attempt> JobRunner::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void JobRunner::Run() {
  LowerThreadPriority();
  while (const std::shared_ptr<Attempt> attempt = NextAttempt()) {
    Execute(*attempt);
    collector_.Wake();
    const std::lock_guard lock(mutex_);
    current_ = nullptr;
    ++changes_;
    changed_.notify_all();
  }
}

// Waits for a job. Returns null once the runner is stopping.
std::shared_ptr<JobRunner::Attempt> JobRunner::NextAttempt() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const uint64_t seen = changes_;
    lock.unlock();
    const Status status = CatchExceptions([&] { return TryToClaim(); });
    if (!status.ok()) spdlog::warn("could not start a job: {}", Message(status));
    lock.lock();
    if (current_ != nullptr) return current_;
    changed_.wait_for(lock, kRetryPeriod, [&] { return changes_ != seen || stopping_; });
  }
  return nullptr;
}

Status JobRunner::TryToClaim() {
  LOWDIM_ASSIGN_OR_RETURN(const bool has_work, store_.catalog->HasWork());
  if (!has_work) return OkStatus();
  // Or an outage, or one replica's expired keys, would end every job in the queue.
  LOWDIM_RETURN_IF_ERROR(store_.Ping());
  const std::lock_guard claim_lock(claim_mutex_);
  if (const std::lock_guard lock(mutex_); stopping_) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(std::optional<Claim> claim, store_.catalog->ClaimJob());
  if (!claim) return OkStatus();
  const std::lock_guard lock(mutex_);
  current_ = std::make_shared<Attempt>();
  current_->claim = *std::move(claim);
  return OkStatus();
}

void JobRunner::Execute(Attempt& attempt) {
  const v1::Job& job = attempt.claim.job;
  const LogScope scope;
  LogScope::Add("job", job.id());
  LogScope::Add("model", job.model_id());
  const Work work = WorkFor(job.kind());
  spdlog::info("{} {} rows, attempt {}", work.doing, job.rows(), job.attempts());
  const auto start = std::chrono::steady_clock::now();
  const auto check_stop = [&] {
    return attempt.withdrawn ? Error(StatusCode::kCancelled, "withdrawn") : OkStatus();
  };
  const Context context(&pool_, check_stop, &attempt.progress);
  const Workshop shop{attempt.claim, store_, models_, limits_, attempt.progress, serves_};
  const Status status = CatchExceptions([&] { return work.run(shop, context); });
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const Lease& lease = attempt.claim.lease;
  if (status.ok()) {
    metrics_.JobRan("succeeded", time.count());
  } else if (attempt.withdrawn) {
    metrics_.JobRan("stopped", time.count());
    spdlog::info("the job was stopped");
  } else {
    const bool may_pass =
        absl::IsUnavailable(status) || absl::IsAborted(status) || !store_.Ping().ok();
    metrics_.JobRan(may_pass ? "stopped" : "failed", time.count());
    spdlog::warn("the job {}: {}", may_pass ? "was interrupted" : "failed", Message(status));
    KeepTrying([&] {
      const Status recorded =
          may_pass ? store_.catalog->Interrupt(lease, status) : store_.catalog->Fail(lease, status);
      return absl::IsAborted(recorded) ? OkStatus() : recorded;
    });
  }
  // A commit that seemed to fail may have published it too.
  if (!job.purge()) return;
  compactor_.WaitForCurrentCheckpoints();  // One may be copying what was purged.
  KeepTrying([&] { return store_.catalog->LeaveToCollector(lease); });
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
