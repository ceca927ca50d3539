#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>

#include "server/worker.h"

namespace lowdim::server {

// Keeps the process under --memory-limit by unloading models. It goes by resident memory and not by
// a sum of estimates, so jobs, requests and the allocator's waste all count. Thread-safe.
class MemoryGuard {
 public:
  // Unloads about so many bytes, and returns false if it could unload nothing.
  using Unload = std::function<bool(uint64_t bytes)>;

  MemoryGuard(uint64_t limit, Unload unload);

  // For memory that is about to be taken. It does what it can.
  void MakeRoom(uint64_t bytes);

 private:
  std::chrono::milliseconds TimeToFill() const;

  const uint64_t limit_;
  const Unload unload_;
  std::mutex mutex_;  // Held while room is made.
  std::chrono::steady_clock::time_point last_return_;
  Worker watch_;
};

}  // namespace lowdim::server
