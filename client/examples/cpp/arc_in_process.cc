// The same with the core library, and no server.
#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include "core/model/fit.h"

int main() {
  lowdim::Records records;
  for (int row = 0; row < 100; ++row) {
    const float angle = std::numbers::pi_v<float> * static_cast<float>(row) / 100;
    records.inputs.Add(std::vector{std::cos(angle), std::sin(angle)});
    records.documents.push_back({.id = std::to_string(row)});
  }
  const auto fitted = lowdim::FitModel(std::move(records), {.dim = 1}, lowdim::Context());
  if (!fitted.ok()) {
    std::cerr << fitted.status() << '\n';
    return 1;
  }
  const std::vector<float> point = {-0.593F, 0.805F};
  const auto hits = fitted->model.Search(point, 2, lowdim::SearchMode::kEmbedding);
  if (!hits.ok()) {
    std::cerr << hits.status() << '\n';
    return 1;
  }
  for (const lowdim::Hit& hit : *hits) std::cout << "hit: " << hit.document->id << '\n';
}
