#include "server/monitoring/readings.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "server/models/model_cache.h"

namespace lowdim::server {
namespace {

using prometheus::MetricFamily;

MetricFamily Gauge(const char* name, const char* help, size_t value) {
  return {name, help, prometheus::MetricType::Gauge, {{.gauge = {static_cast<double>(value)}}}};
}

size_t ResidentBytes() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::vector<MetricFamily> TakeReadings(Catalog& catalog, const ModelCache& models) {
  const double cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  std::vector<MetricFamily> families = {
      Gauge("process_resident_memory_bytes", "Resident memory.", ResidentBytes()),
      {"process_cpu_seconds_total",
       "User and system time.",
       prometheus::MetricType::Counter,
       {{.counter = {cpu_seconds}}}},
      Gauge("lowdim_loaded_versions", "Versions in memory.", models.List().size())};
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

}  // namespace lowdim::server
