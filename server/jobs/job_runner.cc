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
constexpr std::chrono::seconds kRetryPeriod{2};

struct Work {
  const char* doing;
  Status (*run)(const Workshop&, const Context&);
};

Work WorkFor(v1::JobKind kind) {
  if (kind == v1::JOB_KIND_EVALUATE) return {"evaluating on", RunEvaluateJob};
  if (kind == v1::JOB_KIND_COMPARE) return {"comparing on", RunCompareJob};
  return {"fitting to", RunFitJob};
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

void JobRunner::Start() {
  thread_ = std::thread([this] { Run(); });
}

void JobRunner::Stop() {
  const std::lock_guard claim_lock(claim_mutex_);
  if (const std::shared_ptr<Attempt> attempt = current()) {
    // If this fails, the next start finds the job interrupted and queues it then.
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

void JobRunner::AddProgress(v1::Job& job) const {
  const std::shared_ptr<Attempt> attempt = current();
  if (attempt == nullptr || attempt->claim.job.id() != job.id()) return;
  if (job.purge() && job.state() == v1::JOB_STATE_SUCCEEDED) {
    job.set_state(v1::JOB_STATE_RUNNING);
    job.clear_end_time();
    job.set_phase("erasing");
    return;
  }
  if (HasEnded(job)) return;
  job.set_phase(attempt->progress.phase());
  job.set_fraction_done(attempt->progress.fraction());
  CurveToProto(attempt->progress.curve(), *job.mutable_loss_curve());
}

StatusOr<v1::Job> JobRunner::Watch(const std::string& job_id,
                                   const std::function<Status(const v1::Job&)>& observe) {
  std::unique_lock lock(mutex_);
  while (true) {
    const uint64_t seen = changes_;
    const bool stopping = stopping_;
    lock.unlock();
    LOWDIM_ASSIGN_OR_RETURN(v1::Job job, store_.catalog->GetJob(job_id));
    AddProgress(job);
    // A job that ends between the two reads above would seem to have gone back to the start.
    if (job.state() != v1::JOB_STATE_RUNNING || !job.phase().empty()) {
      LOWDIM_RETURN_IF_ERROR(observe(job));
    }
    if (HasEnded(job)) return job;
    if (stopping) {
      return Error(StatusCode::kUnavailable,
                   "the server is stopping; job {} will run when it is back", job_id);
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
  while (true) {
    std::unique_lock claim_lock(claim_mutex_);
    std::unique_lock lock(mutex_);
    if (stopping_) return nullptr;
    lock.unlock();
    const auto claim = CatchExceptions([&] { return store_.catalog->ClaimJob(); });
    if (!claim.ok()) spdlog::warn("could not start a job: {}", Message(claim.status()));
    lock.lock();
    if (std::optional<Claim> claimed = claim.value_or(std::nullopt)) {
      current_ = std::make_shared<Attempt>();
      current_->claim = *std::move(claimed);
      return current_;
    }
    claim_lock.unlock();
    changed_.wait_for(lock, kRetryPeriod);
  }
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
  const Workshop shop{attempt.claim, store_, models_, limits_, attempt.progress};
  const Status status = CatchExceptions([&] { return work.run(shop, context); });
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (status.ok()) {
    metrics_.JobRan("succeeded", time.count());
    if (!job.purge()) return;
    compactor_.WaitForCurrentCheckpoints();  // One may be copying what was purged.
    KeepTrying([&] { return collector_.RunNow(); });
  } else if (attempt.withdrawn) {
    metrics_.JobRan("stopped", time.count());
    spdlog::info("the job was stopped");
  } else {
    metrics_.JobRan("failed", time.count());
    spdlog::warn("the job failed: {}", Message(status));
    KeepTrying([&] {
      const Status recorded = store_.catalog->Fail(attempt.claim.lease, status);
      return absl::IsAborted(recorded) ? OkStatus() : recorded;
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
