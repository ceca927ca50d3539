#include "client/cli/input/expected_input.h"

namespace lowdim::cli {

ExpectedInput ExpectedBy(const v1::Model& model, Use use) {
  ExpectedInput expected{.kind = model.input_kind(), .is_query = use != Use::kDocuments};
  expected.is_blank = model.input_kind() == v1::INPUT_KIND_UNSPECIFIED;
  expected.takes_vectors_of_texts =
      expected.is_blank || (model.has_vectors() && !model.spec().has_encoder());
  // Other commands print the labels and IDs that they read, so there only a flag adds any.
  if (use != Use::kQueries) expected.label_column = model.label_column();
  if (use == Use::kDocuments) expected.id_column = model.id_column();
  if (!HoldsNumbers(model.input_kind())) return expected;
  expected.table.assign(model.report().columns().begin(), model.report().columns().end());
  for (const v1::Column& column : expected.table) {
    if (IsFeature(column)) expected.column_names.push_back(column.name());
  }
  if (expected.table.empty())
    expected.column_names.assign(model.column_names().begin(), model.column_names().end());
  expected.columns = model.input_size();
  return expected;
}

}  // namespace lowdim::cli
