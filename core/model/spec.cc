#include "core/model/spec.h"

namespace lowdim {

Status ValidateSpec(const ModelSpec& spec) {
  if (spec.dim == 0) return InvalidArgument("spec.dim is 0; it must be at least 1");
  if (spec.max_training_rows && *spec.max_training_rows < kMinTrainingRows) {
    return InvalidArgument("spec.max_training_rows is {}; it must be at least {}",
                           *spec.max_training_rows, kMinTrainingRows);
  }
  if (spec.codes.bits == 0) return InvalidArgument("spec.codes.bits is 0; it must be at least 1");
  if (spec.codes.method == CodeMethod::kMedian &&
      spec.codes.bits > spec.dim.value_or(kDefaultDim)) {
    return InvalidArgument(
        "spec.codes.bits is {}; the median gives one bit for each of the {} coordinates, so ask "
        "for fewer or use ITQ",
        spec.codes.bits.value_or(0), spec.dim.value_or(kDefaultDim));
  }
  LOWDIM_RETURN_IF_ERROR(Validate(spec.features));
  return ValidateMethod(spec.method);
}

StatusOr<ModelSpec> ResolveSpec(ModelSpec spec, const TrainingSet& set) {
  const size_t rows = set.rows.rows();
  if (rows < kMinTrainingRows) {
    return InvalidArgument("too few distinct rows: the data has {}, and a fit needs at least {}",
                           rows, kMinTrainingRows);
  }
  LOWDIM_RETURN_IF_ERROR(
      BoundDim(spec.dim, rows - 1, fmt::format("with {} distinct training rows", rows)));
  LOWDIM_RETURN_IF_ERROR(ResolveMethod(spec.method, set, spec.dim));
  spec.dim = spec.dim.value_or(kDefaultDim);
  LOWDIM_RETURN_IF_ERROR(ValidateSpec(spec));
  if (!spec.output_metric) spec.output_metric = spec.features.metric;
  if (!spec.codes.bits) spec.codes.bits = spec.dim;
  spec.neighbor_search = spec.neighbor_search.value_or(DefaultNeighborSearch(set.rows));
  return spec;
}

}  // namespace lowdim
