#include "server/memory/guard.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "core/base/buffer.h"
#include "server/memory/process.h"

namespace lowdim::server {

using namespace std::chrono_literals;

namespace {

// glibc keeps up to 64 MiB at the top of each thread's heap, and cannot be asked to return it.
void LimitSpareMemory(uint64_t bytes) {
  if (bytes >= 64 << 20) return;
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(bytes));
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(std::max<uint64_t>(bytes / 2, 128 << 10)));
}

bool IsFarPast(uint64_t limit) {
  constexpr uint64_t kLeastExcess = 96 << 20;  // The program itself takes a part of this.
  const uint64_t most = limit + std::max(kLeastExcess, limit / 5 * 2);
  if (ResidentBytes() <= most) return false;
  Buffer::DropOnDemandPages();
  ReturnFreeMemory();
  // A sanitizer's own memory is resident too, but is not on the heap that glibc knows of.
  const struct mallinfo2 heap = mallinfo2();
  return heap.arena > 0 && ResidentBytes() > most;
}

}  // namespace

MemoryGuard::MemoryGuard(uint64_t limit, Unload unload)
    : limit_(limit),
      unload_(std::move(unload)),
      watch_(
          "make room in memory", Priority::kNormal,
          [this](const Context::StopCheck&) {
            MakeRoom(0);
            is_overrun_ = IsFarPast(limit_);
            return OkStatus();
          },
          [this] { return TimeToFill(); }) {
  LimitSpareMemory(limit / 64);
}

void MemoryGuard::MakeRoom(uint64_t bytes) {
  if (ResidentBytes() + bytes <= limit_) return;
  const std::lock_guard lock(mutex_);
  Buffer::DropOnDemandPages();
  // Returning free memory walks the whole heap, which would slow a job that fills the limit by
  // itself.
  if (const auto now = std::chrono::steady_clock::now(); now - last_return_ > 200ms) {
    ReturnFreeMemory();
    last_return_ = now;
  }
  const uint64_t goal = limit_ - limit_ / 16;  // The next few loads then find room.
  for (uint64_t wanted = ResidentBytes() + bytes; wanted > limit_ && unload_(wanted - goal);) {
    ReturnFreeMemory();
    wanted = ResidentBytes() + bytes;
  }
}

std::chrono::milliseconds MemoryGuard::TimeToFill() const {
  constexpr uint64_t kBytesInAMillisecond = 8 << 20;  // No job can touch memory this fast.
  const uint64_t room = limit_ - std::min(limit_, ResidentBytes());
  return 1ms * std::clamp<uint64_t>(room / kBytesInAMillisecond, 10, 1000);
}

}  // namespace lowdim::server
