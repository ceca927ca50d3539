#pragma once

#include <string>
#include <vector>

#include "core/model/fit.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"

namespace lowdim::test {

// IDs are row numbers, and labels are "even" and "odd".
inline Dataset Numbered(MatrixView<float> vectors) {
  Dataset dataset{.vectors = Matrix<float>(vectors)};
  for (size_t row = 0; row < vectors.rows(); ++row) {
    dataset.documents.push_back(
        {.id = std::to_string(row), .label = row % 2 == 0 ? "even" : "odd"});
  }
  return dataset;
}

inline ModelSpec Lle(size_t neighbors, size_t dim = 2) {
  return {.method = LleOptions{.neighbors = neighbors}, .dim = dim};
}

inline FittedModel MustFit(MatrixView<float> vectors, const ModelSpec& spec = {}) {
  return Must(FitModel(Numbered(vectors), spec, Parallel()));
}

inline Matrix<float> EmbedAll(const Model& model, MatrixView<float> inputs) {
  Matrix<float> coordinates(inputs.rows(), model.dim());
  for (size_t row = 0; row < inputs.rows(); ++row) {
    std::ranges::copy(Must(model.Embed(inputs[row])).coordinates, coordinates[row].begin());
  }
  return coordinates;
}

inline std::vector<std::string> IdsOf(const std::vector<Hit>& hits) {
  std::vector<std::string> ids(hits.size());
  std::ranges::transform(hits, ids.begin(), [](const Hit& hit) { return hit.document->id; });
  return ids;
}

inline const LleReport& LleOf(const FittedModel& fitted) {
  return std::get<LleReport>(fitted.report.method);
}

inline auto Warns(const std::string& text) { return testing::Contains(testing::HasSubstr(text)); }

}  // namespace lowdim::test
