// Reads the rows of a table by the columns of a model.
#pragma once

#include <vector>

#include "core/features/columns.h"
#include "core/features/document.h"
#include "core/features/input.h"
#include "server/convert/table_batch.h"

namespace lowdim::server {

struct TableRows {
  InputList inputs;
  // For each row, this holds the cells that are no features. It is empty unless it was asked for.
  std::vector<Metadata> metadata;
};

// `kind` says whether the features become dense vectors or stay cells. Errors name the row and the
// column.
StatusOr<TableRows> ReadTableRows(const TableBatch& batch, const Columns& columns, InputKind kind,
                                  const BatchRules& rules, const Limits& limits);

// Returns the number that a cell holds or spells plainly, or else NaN.
double PlainNumberIn(const GivenCell& cell);

}  // namespace lowdim::server
