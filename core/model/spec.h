#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/base/status.h"
#include "core/features/metric.h"
#include "core/neighbors/neighbor_index.h"
#include "core/reducers/methods.h"

namespace lowdim {

inline constexpr size_t kMinTrainingRows = 3;

struct ModelSpec {
  MethodOptions method;
  size_t dim = 2;
  Metric metric = Metric::kEuclidean;                  // Compares inputs.
  std::optional<Metric> output_metric = std::nullopt;  // Compares coordinates. Follows `metric`.
  uint64_t seed = 0;
  // The map is fitted on a seeded sample of this many distinct rows, and the others are placed as
  // new inputs. By default it is fitted on all.
  std::optional<size_t> max_training_rows = std::nullopt;
  // By default, exact for a small set and HNSW for a large one.
  std::optional<NeighborSearch> neighbor_search = std::nullopt;
};

// What can be checked before the data is seen.
Status ValidateSpec(const ModelSpec& spec);

// The spec with every default filled in for this many distinct rows, or what is wrong with it.
StatusOr<ModelSpec> ResolveSpec(ModelSpec spec, size_t distinct_rows);

}  // namespace lowdim
