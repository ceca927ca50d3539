#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "client/cpp/client.h"
#include "tests/bench/load/load.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

// One connection, which stays open between calls.
class JsonClient {
 public:
  explicit JsonClient(const std::string& url) {
    const auto append = +[](char* bytes, size_t size, size_t count, void* reply) {
      static_cast<std::string*>(reply)->append(bytes, size * count);
      return size * count;
    };
    curl_easy_setopt(curl_.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl_.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl_.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl_.get(), CURLOPT_WRITEDATA, &reply_);
  }

  nlohmann::json Post(const std::string& body) {
    reply_.clear();
    curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDS, body.c_str());
    if (const CURLcode code = curl_easy_perform(curl_.get()); code != CURLE_OK)
      throw std::runtime_error(curl_easy_strerror(code));
    return nlohmann::json::parse(reply_);
  }

 private:
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::string reply_;
};

}  // namespace

void RunOverHttp(const Target& target, const std::string& url) {
  using namespace std::chrono_literals;
  const std::vector<cli::InputBatch> queries = ReadBatches(target.queries, 1);
  const client::Client client(target.address);
  JsonClient json(fmt::format("{}/v1/models/{}:search", url, target.model_id));
  v1::SearchRequest request;
  request.set_model_id(target.model_id);
  // Each returns the best hit's ID, and so pays for writing the request and reading the reply.
  const auto over_grpc = [&](size_t i) {
    const client::Batch query{queries[i % queries.size()].values.AsRows(queries[0].columns)};
    return Must(client.Search(request, query)).results(0).hits(0).id();
  };
  const auto over_http = [&](size_t i) {
    const auto values = queries[i % queries.size()].values.AsRows(queries[0].columns).values;
    std::string body = R"({"records":[{"vector":[)";
    for (const float value : values) fmt::format_to(std::back_inserter(body), "{},", value);
    body.pop_back();
    return json.Post(body + "]}]}")
        .at("results")
        .at(0)
        .at("hits")
        .at(0)
        .at("id")
        .get<std::string>();
  };
  for (size_t i = 0; i < 100; ++i) {
    if (over_grpc(i) != over_http(i)) throw std::runtime_error("the two answers differ");
  }
  // The two take turns, so that a change in the machine's speed falls on both.
  for (int round = 0; round < 5; ++round) {
    fmt::print("{} {}\n", TimeCalls(over_grpc, 0s, After(1s)).median_ms,
               TimeCalls(over_http, 0s, After(1s)).median_ms);
  }
}

}  // namespace lowdim::test
