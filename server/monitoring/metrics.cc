#include "server/monitoring/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <spdlog/spdlog.h>

#include <ctime>
#include <vector>

#include "server/encoders/encoders.h"
#include "server/memory/process.h"
#include "server/models/model_cache.h"

namespace lowdim::server {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

Buckets CallBuckets() {
  return {.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60};
}

Buckets JobBuckets() { return {.1, 1, 5, 15, 60, 300, 900, 3600, 14400}; }

using prometheus::MetricFamily;

MetricFamily Gauge(const char* name, const char* help, size_t value) {
  return {name, help, prometheus::MetricType::Gauge, {{.gauge = {static_cast<double>(value)}}}};
}

MetricFamily Counter(const char* name, const char* help, double value) {
  return {name, help, prometheus::MetricType::Counter, {{.counter = {value}}}};
}

// Reads the metrics that are taken at each scrape: what the store holds and the process uses.
std::vector<MetricFamily> TakeReadings(Catalog& catalog, const ModelCache& models,
                                       const Encoders& encoders) {
  const double cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  std::vector<MetricFamily> families = {
      Gauge("process_resident_memory_bytes", "Resident memory.", ResidentBytes()),
      Counter("process_cpu_seconds_total", "User and system time.", cpu_seconds),
      Counter("lowdim_unloaded_versions_total", "Versions that left memory to make room.",
              static_cast<double>(models.unloaded())),
      Counter("lowdim_encoded_inputs_total", "Texts and images that an encoder was run on.",
              static_cast<double>(encoders.encoded())),
      Gauge("lowdim_loaded_versions", "Versions in memory.", models.size()),
      Gauge("lowdim_reserved_memory_bytes", "The estimate of what models, jobs and calls hold.",
            models.memory().held())};
  const StatusOr<Totals> totals = CatchExceptions([&] { return catalog.GetTotals(); });
  if (!totals.ok()) {
    spdlog::warn("could not count the models for a scrape: {}", Message(totals.status()));
    return families;
  }
  families.insert(
      families.end(),
      {Gauge("lowdim_models", "Stored models.", totals->models),
       Gauge("lowdim_documents", "Documents of all models.", totals->documents),
       Gauge("lowdim_stored_bytes", "The size of the files and logs.", totals->stored_bytes),
       Gauge("lowdim_jobs_queued", "Jobs that wait.", totals->queued_jobs),
       Gauge("lowdim_jobs_running", "Jobs that run.", totals->running_jobs)});
  return families;
}

}  // namespace

struct Metrics::Parts {
  template <typename T>
  prometheus::Family<T>& Family(prometheus::detail::Builder<T> builder, const char* name,
                                const char* help) {
    return builder.Name(name).Help(help).Register(registry);
  }

  prometheus::Counter& Calls(const std::string& method, StatusCode code) {
    return calls.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}});
  }

  prometheus::Histogram& JobSeconds(const char* outcome) {
    return job_seconds.Add({{"outcome", outcome}}, JobBuckets());
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls =
      Family(prometheus::BuildCounter(), "lowdim_calls_total", "Calls that have ended.");
  prometheus::Family<prometheus::Gauge>& in_flight =
      Family(prometheus::BuildGauge(), "lowdim_calls_in_flight", "Calls under way.");
  prometheus::Family<prometheus::Histogram>& call_seconds = Family(
      prometheus::BuildHistogram(), "lowdim_call_duration_seconds", "Time in a call's handler.");
  prometheus::Family<prometheus::Histogram>& job_seconds = Family(
      prometheus::BuildHistogram(), "lowdim_job_duration_seconds", "Time of a fit or a refit.");
};

Metrics::Metrics(Catalog& catalog, const ModelCache& models, const Encoders& encoders)
    : catalog_(catalog), models_(models), encoders_(encoders), parts_(std::make_unique<Parts>()) {
  // A series that begins at 1 would hide its first step from rate().
  for (const char* outcome : {"succeeded", "failed", "stopped"}) parts_->JobSeconds(outcome);
}

Metrics::~Metrics() = default;

std::string Metrics::Render() const {
  const prometheus::TextSerializer text;
  return text.Serialize(parts_->registry.Collect()) +
         text.Serialize(TakeReadings(catalog_, models_, encoders_));
}

Metrics::Rpc Metrics::ForRpc(const std::string& method) {
  // The codes that docs/operations.md says to alert on begin at 0 for the same reason.
  for (const StatusCode code : {StatusCode::kInternal, StatusCode::kDataLoss,
                                StatusCode::kUnavailable, StatusCode::kResourceExhausted}) {
    parts_->Calls(method, code);
  }
  return {.method = method,
          .in_flight = parts_->in_flight.Add({{"method", method}}),
          .succeeded = parts_->Calls(method, StatusCode::kOk),
          .seconds = parts_->call_seconds.Add({{"method", method}}, CallBuckets())};
}

void Metrics::CallBegan(const Rpc& rpc) { rpc.in_flight.Increment(); }

void Metrics::CallEnded(const Rpc& rpc, StatusCode code, double seconds) {
  rpc.in_flight.Decrement();
  rpc.seconds.Observe(seconds);
  (code == StatusCode::kOk ? rpc.succeeded : parts_->Calls(rpc.method, code)).Increment();
}

void Metrics::JobRan(const char* outcome, double seconds) {
  parts_->JobSeconds(outcome).Observe(seconds);
}

}  // namespace lowdim::server
