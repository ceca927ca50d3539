#pragma once

#include <cstddef>

#include <optional>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/memory_budget.h"
#include "core/model/earlier_map.h"
#include "core/model/model.h"
#include "core/model/spec.h"
#include "core/quality/trustworthiness.h"

namespace lowdim {

struct FitReport {
  ModelSpec spec;  // Every default in it is resolved.
  size_t rows = 0;
  size_t duplicate_rows = 0;  // These are copies of an earlier row.
  size_t unplaced_rows = 0;   // These have no features, as with a zero vector under cosine.
  size_t training_rows = 0;
  // This search covers all rows, not only the training rows.
  NeighborSearch input_search = NeighborSearch::kExact;
  NeighborhoodQuality quality;                 // It is measured on a sample of the training rows.
  std::shared_ptr<const ProtoMessage> method;  // This is the method's own report.
  std::optional<ClassifierReport> classifier;
  std::shared_ptr<const Columns> columns;
  std::vector<ColumnSummary> summaries;  // Each is of a column of features. There may be none.
  std::vector<std::string> warnings;
};

struct FittedModel {
  Model model;
  FitReport report;
};

// Fits a model, which takes over the memory of dense vectors. On one thread the result depends only
// on the data, the spec and any earlier map.
StatusOr<FittedModel> FitModel(Records records, const ModelSpec& spec, const Context& context,
                               MemoryBudget memory = {}, const EarlierMap& earlier = {});

}  // namespace lowdim
