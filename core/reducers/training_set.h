#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/base/feature_rows.h"
#include "core/base/status.h"
#include "core/features/input.h"

namespace lowdim {

// A document that a map is fitted on.
struct Example {
  RowId row;
  RowId label;  // The number of its class, or kNone.
};

// What a map is fitted on. Methods that build a graph use each row once. The others use the
// examples, so that a row counts as often as it came, and with each label that it came with.
struct TrainingSet {
  FeatureRows rows;  // Distinct.
  std::vector<Example> examples = {};
  std::vector<std::string> classes = {};  // Sorted.
  InputKind kind = InputKind::kVector;
  double scale = 1;  // Features are this many times farther apart than their inputs.

  std::vector<Example> Labelled() const;
};

// For a method that `field` makes supervised.
Status CheckHasClasses(const TrainingSet& set, std::string_view field);

inline constexpr size_t kDefaultDim = 2;

// Refuses a dim above `most`, and shrinks the default to it. `reason` is like "with 3 classes".
Status BoundDim(std::optional<size_t>& dim, size_t most, std::string_view reason);

// The same for a count of neighbours that `field` names. It is below the number of rows.
StatusOr<size_t> BoundNeighbors(std::optional<size_t> asked, size_t by_default,
                                const TrainingSet& set, std::string_view field);

// INVALID_ARGUMENT unless the value is unset or lies in [low, high].
template <typename T>
Status CheckRange(const std::optional<T>& value, double low, double high, std::string_view field) {
  if (!value || (*value >= low && *value <= high)) return OkStatus();
  if (std::isinf(high))
    return InvalidArgument("{} is {}; it must be at least {}", field, *value, low);
  return InvalidArgument("{} is {}; it must be from {} to {}", field, *value, low, high);
}

}  // namespace lowdim
