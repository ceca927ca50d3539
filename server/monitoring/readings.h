#pragma once

#include <prometheus/metric_family.h>

#include <vector>

namespace lowdim::server {

class Catalog;
class ModelCache;

// The metrics that are read at each scrape: what the store holds, and what the process uses.
std::vector<prometheus::MetricFamily> TakeReadings(Catalog& catalog, const ModelCache& models);

}  // namespace lowdim::server
