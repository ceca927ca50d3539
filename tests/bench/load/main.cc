#include <absl/synchronization/mutex.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <stdexcept>
#include <thread>

#include "tests/bench/load/load.h"

namespace lowdim::test {

std::vector<cli::InputBatch> ReadBatches(const std::string& path, size_t rows) {
  // A batch points to the columns of its input, so that must stay.
  static std::list<cli::Input> inputs;
  cli::Input& input = inputs.emplace_back(cli::InputOptions{.path = path});
  std::vector<cli::InputBatch> batches;
  for (cli::InputBatch batch; input.Read(rows, batch);) batches.push_back(batch);
  return batches;
}

Latencies TimeCalls(const std::function<void(size_t)>& call, Clock::duration period,
                    const std::function<bool()>& is_over) {
  std::vector<double> times;
  do {
    const auto start = Clock::now();
    call(times.size());
    times.push_back(1000 * Seconds(Clock::now() - start).count());
    std::this_thread::sleep_until(start + period);
  } while (!is_over());
  std::ranges::sort(times);
  return {times.size(), times[times.size() / 2], times[times.size() * 99 / 100], times.back()};
}

std::function<bool()> After(Seconds time) {
  return [end = Clock::now() + time] { return Clock::now() >= end; };
}

void Print(const std::string& name, const Latencies& latencies) {
  fmt::print("{:<24} {:6} calls: median {:.3f} ms, 99th percentile {:.2f} ms, slowest {:.1f} ms\n",
             name, latencies.calls, latencies.median_ms, latencies.p99_ms, latencies.slowest_ms);
}

}  // namespace lowdim::test

int main(int argc, char** argv) try {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As in the server.
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 4 && words[3] == "classify") {
    lowdim::test::RunClassify({words[0], words[1], words[2]});
  } else if (words.size() == 5 && words[3] == "search") {
    lowdim::test::RunSearch({words[0], words[1], words[2]}, words[4]);
  } else if (words.size() == 5 && words[3] == "upsert") {
    lowdim::test::RunUpserts({words[0], words[1], words[2]}, words[4]);
  } else if (words.size() == 5 && words[3] == "http") {
    lowdim::test::RunOverHttp({words[0], words[1], words[2]}, words[4]);
  } else {
    throw std::runtime_error(
        "usage: lowdim-load ADDRESS MODEL QUERIES {classify | search MODE | upsert FILE | http "
        "URL}");
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
