#include "core/base/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <optional>

namespace lowdim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kTurn{250};
thread_local std::optional<Clock::time_point> turn_ends;  // Only on lowered threads.

}  // namespace

void LowerThreadPriority() {
  constexpr int kNicest = 19;
  setpriority(PRIO_PROCESS, gettid(), kNicest);  // On Linux each thread has its own niceness.
  // A thread that is only nice may finish its time slice first. An idle one is preempted.
  const sched_param none = {};
  sched_setscheduler(0, SCHED_IDLE, &none);
  turn_ends = Clock::now();
}

void GiveWay() {
  if (!turn_ends || Clock::now() < *turn_ends) return;
  sched_yield();
  turn_ends = Clock::now() + kTurn;
}

}  // namespace lowdim
