#include "core/model/spec.h"

namespace lowdim {

Status ValidateSpec(const ModelSpec& spec) {
  if (spec.dim == 0) return InvalidArgument("spec.dim is 0; it must be at least 1");
  if (spec.max_training_rows && *spec.max_training_rows < kMinTrainingRows) {
    return InvalidArgument("spec.max_training_rows is {}; it must be at least {}",
                           *spec.max_training_rows, kMinTrainingRows);
  }
  if (spec.codes.bits == 0) return InvalidArgument("spec.codes.bits is 0; it must be at least 1");
  if (spec.codes.method == CodeMethod::kMedian && spec.codes.bits > spec.dim) {
    return InvalidArgument(
        "spec.codes.bits is {}; the median gives one bit for each of the {} coordinates, so ask "
        "for fewer or use ITQ",
        spec.codes.bits.value_or(0), spec.dim);
  }
  LOWDIM_RETURN_IF_ERROR(Validate(spec.features));
  return ValidateMethod(spec.method);
}

StatusOr<ModelSpec> ResolveSpec(ModelSpec spec, FeatureRows training) {
  const size_t rows = training.rows();
  if (rows < kMinTrainingRows) {
    return InvalidArgument("too few distinct rows: the data has {}, and a fit needs at least {}",
                           rows, kMinTrainingRows);
  }
  LOWDIM_ASSIGN_OR_RETURN(spec.method, ResolveMethod(spec.method, rows));
  if (spec.dim >= rows) {
    return InvalidArgument("spec.dim is {}; with {} distinct training rows it must be from 1 to {}",
                           spec.dim, rows, rows - 1);
  }
  if (!spec.output_metric) spec.output_metric = spec.features.metric;
  spec.codes.bits = spec.codes.bits.value_or(spec.dim);
  spec.neighbor_search = spec.neighbor_search.value_or(DefaultNeighborSearch(training));
  return spec;
}

}  // namespace lowdim
