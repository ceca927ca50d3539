#include "server/store/collector.h"

#include <chrono>

#include "server/store/store.h"

namespace lowdim::server {
namespace {

constexpr std::chrono::days kJobLifetime{30};

}  // namespace

Status Collect(const Store& store, const Collector::OnDeleted& on_deleted) {
  using Clock = std::chrono::system_clock;
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<std::string> purges,
                          store.catalog->FindPurgesToErase());
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<std::string> dead, store.catalog->FindDeadBlobs());
  Status status;
  for (const std::string& blob : dead) {
    const Status deleted = store.blobs->Delete(blob);
    on_deleted(blob);
    status.Update(deleted.ok() ? store.catalog->ForgetDeadBlob(blob) : deleted);
    if (absl::IsUnavailable(deleted)) break;  // Each of the others would wait as long.
  }
  status.Update(
      store.catalog->ForgetJobsEndedBefore(Clock::to_time_t(Clock::now() - kJobLifetime)));
  status.Update(store.catalog->EraseSpentData());
  for (size_t i = 0; i < purges.size() && status.ok(); ++i)
    status = store.catalog->EndPurge(purges[i]);
  return status;
}

Collector::Collector(const Store& store, const OnDeleted& on_deleted)
    : Worker(
          "collect unused files", Priority::kNormal,
          [&store, on_deleted](const Context::StopCheck&) { return Collect(store, on_deleted); }) {}

}  // namespace lowdim::server
