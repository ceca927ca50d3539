#include <fmt/format.h>

#include <future>
#include <stdexcept>

#include "client/cpp/client.h"
#include "tests/bench/load/load.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

using namespace std::chrono_literals;
using client::Client;

constexpr size_t kClients = 32;
constexpr size_t kAllRows = 10'000;
constexpr auto kPhase = 4s;
constexpr auto kQueryPeriod = 2ms;

// Each client has a thread, and makes its next call when the last has been answered.
double CallsPerSecond(const Target& target,
                      const std::function<void(const Client&, size_t)>& call) {
  const auto start = Clock::now();
  const std::function<bool()> is_over = After(kPhase);
  std::vector<std::future<Latencies>> clients(kClients);
  for (size_t number = 0; number < kClients; ++number) {
    clients[number] = std::async(std::launch::async, [&, number] {
      const Client client(target.address);
      return TimeCalls([&](size_t i) { call(client, i * kClients + number); }, 0s, is_over);
    });
  }
  size_t calls = 0;
  for (std::future<Latencies>& client : clients) calls += client.get().calls;
  return static_cast<double>(calls) / Seconds(Clock::now() - start).count();
}

// From the median of several passes over the queries.
double RowsPerSecond(const Target& target, const std::function<void(const client::Batch&)>& call) {
  const std::vector<cli::InputBatch> batches = ReadBatches(target.queries, kAllRows);
  size_t rows = 0;
  for (const cli::InputBatch& batch : batches) rows += batch.inputs().size();
  const auto pass = [&](size_t /*number*/) {
    for (const cli::InputBatch& batch : batches) call(batch.inputs());
  };
  return 1000 * static_cast<double>(rows) / TimeCalls(pass, 0s, After(kPhase)).median_ms;
}

}  // namespace

void RunClassify(const Target& target) {
  const std::vector<cli::InputBatch> queries = ReadBatches(target.queries, 1);
  v1::ClassifyRequest request;
  request.set_classifier(v1::CLASSIFIER_NEAREST);
  request.set_model_id(target.model_id);
  const auto check = [](const Client& client, size_t /*i*/) { Must(client.CheckHealth()); };
  const auto classify = [&](const Client& client, size_t i) {
    Must(client.Classify(request, queries[i % queries.size()].inputs()));
  };
  const Client client(target.address);
  const auto check_one = [&](size_t i) { check(client, i); };
  const auto classify_one = [&](size_t i) { classify(client, i); };

  Print("health check", TimeCalls(check_one, 0s, After(kPhase)));
  Print("classify", TimeCalls(classify_one, 0s, After(kPhase)));
  fmt::print("{} clients: {:.0f} health checks a second, ", kClients,
             CallsPerSecond(target, check));
  fmt::print("{:.0f} classifications a second\n", CallsPerSecond(target, classify));
  fmt::print("In batches: {:.0f} rows a second\n", RowsPerSecond(target, [&](const auto& batch) {
               Must(client.Classify(request, batch));
             }));

  v1::SearchRequest search;
  search.set_model_id(target.model_id);
  fmt::print("Search: {:.0f} a second from {} clients, ",
             CallsPerSecond(target,
                            [&](const Client& own, size_t i) {
                              Must(own.Search(search, queries[i % queries.size()].inputs()));
                            }),
             kClients);
  fmt::print("{:.0f} in batches\n",
             RowsPerSecond(target, [&](const auto& batch) { Must(client.Search(search, batch)); }));

  Print("classify, paced", TimeCalls(classify_one, kQueryPeriod, After(kPhase)));
  v1::RefitRequest refit;
  refit.set_model_id(target.model_id);
  auto job = std::async(std::launch::async, [&] { Must(Client(target.address).Refit(refit)); });
  Print("classify during a fit", TimeCalls(classify_one, kQueryPeriod, [&] {
          return job.wait_for(0s) == std::future_status::ready;
        }));
  job.get();
}

void RunSearch(const Target& target, const std::string& mode) {
  v1::SearchMode parsed = {};
  if (!v1::SearchMode_Parse(mode, &parsed)) throw std::runtime_error("no mode " + mode);
  v1::SearchRequest request;
  request.set_model_id(target.model_id);
  request.set_mode(parsed);
  const Client client(target.address);
  fmt::print("{:.0f}\n", RowsPerSecond(target, [&](const auto& batch) {
               Must(client.Search(request, batch));
             }));
}

}  // namespace lowdim::test
