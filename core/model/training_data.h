// The first stage of a fit, which turns records into the rows that a method learns from.
#pragma once

#include <memory>
#include <vector>

#include "core/model/spec.h"
#include "core/retrieval/placements.h"

namespace lowdim {

struct TrainingData {
  FeatureSpec spec;  // Every default in it is resolved.
  Extractor extractor;
  std::shared_ptr<const RowStore> rows;  // The training rows come first.
  std::vector<RowId> row_of;      // This gives each record's row, or kNone if it has no features.
  std::vector<TermCounts> terms;  // For texts, this holds each record's terms.
  std::vector<ColumnSummary> columns;
  TrainingSet set;
};

// Returns the memory that any fit of these records needs, whatever its method.
uint64_t LeastBytesToFit(const Records& records);

// Takes the memory of dense vectors from `records`, and its own share from `memory`.
StatusOr<TrainingData> PrepareTraining(Records& records, const ModelSpec& spec,
                                       MemoryBudget& memory, const Context& context);

}  // namespace lowdim
