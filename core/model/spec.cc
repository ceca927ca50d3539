#include "core/model/spec.h"

#include <algorithm>

namespace lowdim {

Status ValidateSpec(const ModelSpec& spec) {
  if (spec.dim == 0) return InvalidArgument("spec.dim is 0; it must be at least 1");
  if (spec.max_training_rows && *spec.max_training_rows < kMinTrainingRows) {
    return InvalidArgument("spec.max_training_rows is {}; it must be at least {}",
                           *spec.max_training_rows, kMinTrainingRows);
  }
  return ValidateMethod(spec.method);
}

StatusOr<ModelSpec> ResolveSpec(ModelSpec spec, size_t distinct_rows) {
  LOWDIM_RETURN_IF_ERROR(ValidateSpec(spec));
  if (distinct_rows < kMinTrainingRows) {
    return InvalidArgument("too few distinct rows: the data has {}, and a fit needs at least {}",
                           distinct_rows, kMinTrainingRows);
  }
  const size_t rows = std::min(distinct_rows, spec.max_training_rows.value_or(distinct_rows));
  LOWDIM_ASSIGN_OR_RETURN(spec.method, ResolveMethod(spec.method, rows));
  if (spec.dim >= rows) {
    return InvalidArgument("spec.dim is {}; with {} distinct training rows it must be from 1 to {}",
                           spec.dim, rows, rows - 1);
  }
  spec.output_metric = spec.output_metric.value_or(spec.metric);
  spec.neighbor_search = spec.neighbor_search.value_or(DefaultNeighborSearch(rows));
  return spec;
}

}  // namespace lowdim
