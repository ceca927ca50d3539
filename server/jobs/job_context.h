#pragma once

#include <chrono>
#include <thread>

#include "core/base/context.h"
#include "core/base/progress.h"
#include "server/errors.h"
#include "server/limits.h"
#include "server/memory/account.h"
#include "server/store/store.h"

namespace lowdim::server {

class Encoders;
class ModelCache;

// What one attempt at a job works with. Its claim holds the job and the lease, which is the right
// to record the job's outcome.
struct JobContext {
  const Claim& claim;
  const Store& store;
  ModelCache& models;
  Encoders& encoders;
  const Limits& limits;
  const Progress& progress;  // The job's Context reports its progress here.
  Reservation& reserved;
  MemoryBudget memory;  // Drawing on it makes `reserved` grow.
  bool serves;          // It is true if this server answers queries too.
};

inline Status StatusOf(const Status& status) { return status; }
template <typename T>
Status StatusOf(const StatusOr<T>& result) {
  return result.status();
}

// Repeats a step that is refused only for want of memory just now, since a job can wait.
template <typename Step>
std::invoke_result_t<Step> OnceThereIsRoom(const Step& step, const Context& context) {
  while (true) {
    LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    if (auto result = step(); !IsOverload(StatusOf(result))) return result;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

// If `result` says that memory ran short, adds advice to its message.
template <typename T>
StatusOr<T> WithMemoryAdvice(StatusOr<T> result, const JobContext& run) {
  if (!absl::IsResourceExhausted(result.status())) return result;
  const v1::JobKind kind = run.claim.job.kind();
  return Error(
      StatusCode::kResourceExhausted, "{}; {}{}or give the server more memory ({})",
      Message(result.status()),
      kind == v1::JOB_KIND_EVALUATE
          ? ""
          : "fit on a sample with spec.max_training_rows, use fewer neighbours or dimensions, ",
      kind == v1::JOB_KIND_FIT ? "" : "delete some documents, ", run.limits.memory.flag);
}

}  // namespace lowdim::server
