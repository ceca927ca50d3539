// The scenarios of lowdim-load, and what they share.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "client/cli/input/input.h"

namespace lowdim::test {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Target {
  std::string address;
  std::string model_id;
  std::string queries;  // A file.
};

struct Latencies {
  size_t calls;
  double median_ms;
  double p99_ms;
  double slowest_ms;
};

std::vector<cli::InputBatch> ReadBatches(const std::string& path, size_t rows);

// Times call(0), call(1), ..., starting one each `period`, or at once if the last took longer.
Latencies TimeCalls(const std::function<void(size_t)>& call, Clock::duration period,
                    const std::function<bool()>& is_over);
std::function<bool()> After(Seconds time);
void Print(const std::string& name, const Latencies& latencies);

// Single searches: idle, under a steady stream of upserts from a file, and idle again.
void RunUpserts(const Target& target, const std::string& upserts);
// Single classifications beside health checks: alone, from many clients, and during a refit.
void RunClassify(const Target& target);
// Prints the queries a second of a search for all rows at once. `mode` is a name of v1::SearchMode.
void RunSearch(const Target& target, const std::string& mode);
// Prints, for each of a few rounds, the milliseconds of a single search over gRPC and over HTTP.
void RunOverHttp(const Target& target, const std::string& url);

}  // namespace lowdim::test
