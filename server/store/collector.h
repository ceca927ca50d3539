#pragma once

#include <functional>
#include <string>

#include "server/worker.h"

namespace lowdim::server {

struct Store;

// Deletes unused blobs, spent log entries and old jobs. It touches only blobs that the catalog has
// marked dead. Wake it when something may have become unused.
class Collector : public Worker {
 public:
  using OnDeleted = std::function<void(const std::string& blob)>;

  Collector(const Store& store, const OnDeleted& on_deleted);
};

// One run of it.
Status Collect(const Store& store, const Collector::OnDeleted& on_deleted);

}  // namespace lowdim::server
