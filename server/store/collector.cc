#include "server/store/collector.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <utility>

#include "server/store/store.h"

namespace lowdim::server {
namespace {

constexpr std::chrono::minutes kPeriod{1};
constexpr std::chrono::days kJobLifetime{30};

}  // namespace

Collector::Collector(const Store& store, OnDeleted on_deleted)
    : store_(store), on_deleted_(std::move(on_deleted)), thread_([this] { Run(); }) {}

Collector::~Collector() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Collector::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_all();
}

void Collector::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, kPeriod, [&] { return woken_ || stopping_; });
    if (stopping_) return;
    woken_ = false;
    lock.unlock();
    if (const Status status = CatchExceptions([&] { return Collect(); }); !status.ok()) {
      spdlog::warn("could not collect unused files: {}", Message(status));
    }
    lock.lock();
  }
}

Status Collector::Collect() {
  using Clock = std::chrono::system_clock;
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<std::string> dead, store_.catalog->FindDeadBlobs());
  Status status;
  for (const std::string& blob : dead) {
    const Status deleted = store_.blobs->Delete(blob);
    on_deleted_(blob);
    status.Update(deleted.ok() ? store_.catalog->ForgetDeadBlob(blob) : deleted);
  }
  status.Update(
      store_.catalog->ForgetJobsEndedBefore(Clock::to_time_t(Clock::now() - kJobLifetime)));
  return status;
}

}  // namespace lowdim::server
