#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/model/model.h"
#include "core/model/spec.h"
#include "core/selection/measure.h"

namespace lowdim {

struct Figure {
  Measure measure;
  Estimate estimate;
  size_t items;  // The estimate is a mean over this many items.
};

struct Evaluation {
  std::vector<Figure> figures;  // They are in the order of Measure.
  size_t folds = 0;
  SearchMode mode = SearchMode::kInput;  // This is how documents were ranked.
  size_t neighbors = 0;                  // This is the k of the neighbourhood measures.
  // This counts records by true label and predicted label. The second is empty where there was no
  // answer.
  std::map<std::pair<std::string, std::string>, size_t> confusion;
  std::vector<std::string> warnings;
};

// Computes every measure that applies to a model whose documents are `records`.
//
// The held-out measures score the model itself on `tests`. Without those the model has seen all
// there is, so they score maps that are fitted by `recipe` to folds of the records.
StatusOr<Evaluation> Evaluate(const Model& model, const Records& records, const ModelSpec& recipe,
                              const TestSet* tests, const Protocol& protocol,
                              const Context& context, MemoryBudget memory = {});

}  // namespace lowdim
