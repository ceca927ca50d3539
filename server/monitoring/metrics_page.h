#pragma once

#include <memory>
#include <string>

#include "core/base/status.h"

struct MHD_Daemon;

namespace lowdim::server {

class Metrics;

// Serves /metrics over HTTP, on one thread. prometheus-cpp's own server will not do: its threads
// have stacks of 100 KiB, most of which OpenBLAS's thread-local data takes.
class MetricsPage {
 public:
  // `address` is HOST:PORT.
  static StatusOr<MetricsPage> Serve(const std::string& address, Metrics& metrics);

  int port() const;

 private:
  explicit MetricsPage(MHD_Daemon* daemon);

  std::shared_ptr<MHD_Daemon> daemon_;
};

}  // namespace lowdim::server
