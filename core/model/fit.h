#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/memory_budget.h"
#include "core/model/model.h"
#include "core/model/spec.h"
#include "core/quality/trustworthiness.h"
#include "core/retrieval/document.h"

namespace lowdim {

// A row of `vectors` for each document. IDs must differ from each other.
struct Dataset {
  Matrix<float> vectors;
  std::vector<Document> documents;
};

struct FitReport {
  ModelSpec spec;  // With every default resolved.
  size_t rows = 0;
  size_t duplicate_rows = 0;  // Copies of an earlier row.
  size_t unplaced_rows = 0;   // With no features, such as a zero vector under cosine.
  size_t training_rows = 0;
  NeighborSearch input_search = NeighborSearch::kExact;  // Over all rows, not only those.
  NeighborhoodQuality quality;                           // Sampled from the training rows.
  MethodReport method;
  std::vector<std::string> warnings;
};

struct FittedModel {
  std::unique_ptr<Model> model;
  FitReport report;
};

// The dataset's memory becomes the model's. On one thread the result depends only on the data and
// the spec.
StatusOr<FittedModel> FitModel(Dataset dataset, const ModelSpec& spec, const Context& context,
                               MemoryBudget memory = {});

}  // namespace lowdim
