#include "server/worker.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace lowdim::server {
namespace {

constexpr std::chrono::minutes kPeriod{1};
// So that a chore which keeps failing, as on a full disk, is not tried again at every write.
constexpr std::chrono::seconds kPauseAfterFailure{2};

}  // namespace

Worker::Worker(std::string goal, Priority priority, Chore chore)
    : goal_(std::move(goal)), chore_(std::move(chore)), thread_([this, priority] {
        if (priority == Priority::kLow) LowerThreadPriority();
        Loop();
      }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Worker::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_all();
}

Status Worker::RunNow() {
  const std::lock_guard lock(run_mutex_);
  Status status = CatchExceptions([&] {
    return chore_([&] { return stopping_ ? absl::CancelledError("stopping") : OkStatus(); });
  });
  if (!status.ok() && !stopping_) spdlog::warn("could not {}: {}", goal_, Message(status));
  return status;
}

void Worker::WaitForCurrentRun() { const std::lock_guard lock(run_mutex_); }

void Worker::Loop() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, kPeriod, [&] { return woken_ || stopping_; });
    if (stopping_) return;
    woken_ = false;
    lock.unlock();
    const Status status = RunNow();
    lock.lock();
    if (!status.ok()) changed_.wait_for(lock, kPauseAfterFailure, [&] { return stopping_.load(); });
  }
}

}  // namespace lowdim::server
