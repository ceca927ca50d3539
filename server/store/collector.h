#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "core/base/status.h"

namespace lowdim::server {

struct Store;

// Deletes unused blobs and old jobs, on a thread of its own: at the start, when woken, and now and
// then in case that failed. It touches only blobs that the catalog has marked dead. Thread-safe.
class Collector {
 public:
  using OnDeleted = std::function<void(const std::string& blob)>;

  Collector(const Store& store, OnDeleted on_deleted);
  ~Collector();

  // Says that something may have become unused.
  void Wake();

 private:
  void Run();
  Status Collect();

  const Store& store_;
  const OnDeleted on_deleted_;
  std::mutex mutex_;  // Guards woken_ and stopping_.
  std::condition_variable changed_;
  bool woken_ = true;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace lowdim::server
