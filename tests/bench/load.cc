// Times single searches of a model: idle, under a steady stream of upserts, and idle again.
//
// Usage: lowdim-load ADDRESS MODEL QUERIES.npy UPSERTS.npy
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <thread>

#include "client/cli/input/input.h"
#include "client/cpp/client.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using namespace std::chrono_literals;

constexpr size_t kBatchRows = 500;
constexpr auto kBatchPeriod = 100ms;
constexpr auto kQueryPeriod = 5ms;

std::vector<cli::InputBatch> ReadBatches(const std::string& path, size_t rows) {
  cli::Input input({.path = path});
  std::vector<cli::InputBatch> batches;
  for (cli::InputBatch batch; input.Read(rows, batch);) {
    for (size_t row = 0; row < batch.records.size(); ++row)
      batch.records[row].set_id("new " + batch.IdOf(row));
    batches.push_back(batch);
  }
  return batches;
}

class Load {
 public:
  explicit Load(std::span<char*> arguments)
      : reader_(arguments[1]),
        writer_(arguments[1]),
        model_id_(arguments[2]),
        queries_(ReadBatches(arguments[3], 1)),
        upserts_(ReadBatches(arguments[4], kBatchRows)) {}

  void Run() const {
    SearchFor("idle", 10s);
    std::future<double> rate = std::async(std::launch::async, [&] { return Upsert(); });
    Search("under upserts", [&] { return rate.wait_for(0s) == std::future_status::ready; });
    fmt::print("{:.0f} documents a second\n", rate.get());
    std::this_thread::sleep_for(60s);  // For the last merges.
    SearchFor("idle afterwards", 10s);
  }

 private:
  double Upsert() const {
    const auto start = Clock::now();
    auto due = start;
    size_t rows = 0;
    for (const cli::InputBatch& batch : upserts_) {
      std::this_thread::sleep_until(std::exchange(due, due + kBatchPeriod));
      Must(writer_.Upsert(model_id_, batch.all()));
      rows += batch.records.size();
    }
    return static_cast<double>(rows) / Seconds(Clock::now() - start).count();
  }

  void SearchFor(std::string_view name, Seconds time) const {
    Search(name, [end = Clock::now() + time] { return Clock::now() >= end; });
  }

  void Search(std::string_view name, const std::function<bool()>& is_over) const {
    v1::SearchRequest request;
    request.set_model_id(model_id_);
    std::vector<double> times;
    do {
      const auto start = Clock::now();
      Must(reader_.Search(request, queries_[times.size() % queries_.size()].inputs()));
      times.push_back(1000 * Seconds(Clock::now() - start).count());
      std::this_thread::sleep_until(start + kQueryPeriod);
    } while (!is_over());
    std::ranges::sort(times);
    fmt::print(
        "{:<16} {:6} searches: median {:.2f} ms, 99th percentile {:.2f} ms, slowest {:.1f} ms\n",
        name, times.size(), times[times.size() / 2], times[times.size() * 99 / 100], times.back());
  }

  client::Client reader_;
  client::Client writer_;
  std::string model_id_;
  std::vector<cli::InputBatch> queries_;
  std::vector<cli::InputBatch> upserts_;
};

}  // namespace
}  // namespace lowdim::test

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: lowdim-load ADDRESS MODEL QUERIES UPSERTS");
  lowdim::test::Load({argv, argv + argc}).Run();
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
