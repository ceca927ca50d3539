#pragma once

#include <memory>
#include <string>

#include "core/base/status.h"

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

namespace lowdim::server {

class Catalog;
class Encoders;
class ModelCache;

// What the server tells Prometheus. No label holds a model's ID or any other text of a user, so the
// page needs no token and its size is bounded. Thread-safe.
class Metrics {
 public:
  // The series of one RPC, looked up once.
  struct Rpc {
    std::string method;
    prometheus::Gauge& in_flight;
    prometheus::Counter& succeeded;
    prometheus::Histogram& seconds;
  };

  Metrics(Catalog& catalog, const ModelCache& models, const Encoders& encoders);
  ~Metrics();

  // Returns all metrics in Prometheus's text format.
  std::string Render() const;

  Rpc ForRpc(const std::string& method);
  void CallBegan(const Rpc& rpc);
  void CallEnded(const Rpc& rpc, StatusCode code, double seconds);
  // `outcome` is "succeeded", "failed" or "stopped".
  void JobRan(const char* outcome, double seconds);

 private:
  struct Parts;

  Catalog& catalog_;
  const ModelCache& models_;
  const Encoders& encoders_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lowdim::server
