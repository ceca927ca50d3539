// Fits a model to points on an arc at the server that its argument names, and searches it.
#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include "client/cpp/client.h"

int main(int argc, char** argv) {
  std::vector<float> points;
  for (int row = 0; row < 100; ++row) {
    const float angle = std::numbers::pi_v<float> * static_cast<float>(row) / 100;
    points.insert(points.end(), {std::cos(angle), std::sin(angle)});
  }
  const lowdim::client::Client client(argc > 1 ? argv[1] : "127.0.0.1:50051");

  lowdim::v1::FitHeader header;
  header.set_model_id("cpp-arc");
  header.set_replace(true);
  header.mutable_spec()->set_dim(1);
  if (const auto job = client.Fit(header, {.rows = {points, 2}}); !job.ok()) {
    std::cerr << job.status() << '\n';
    return 1;
  }

  lowdim::v1::SearchRequest request;
  request.set_model_id("cpp-arc");
  request.set_top(2);
  const std::vector<float> point = {-0.593F, 0.805F};
  const auto reply = client.Search(request, {.rows = {point, 2}});
  if (!reply.ok()) {
    std::cerr << reply.status() << '\n';
    return 1;
  }
  for (const lowdim::v1::Hit& hit : reply->results(0).hits()) {
    std::cout << "hit: " << hit.id() << '\n';
  }
}
