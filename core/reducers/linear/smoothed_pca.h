// Smoothed PCA, a linear map that draws the rows of a topic together:
//
//   1. Take the rows' leading principal components.
//   2. Replace each row's by their mean over itself and its neighbours, a few times over.
//   3. Scale each row to length 1, and keep the d leading principal components of that.
//   4. Fit a ridge regression from the features to those. It is the map.
#pragma once

#include "core/base/context.h"
#include "core/reducers/reducer.h"

namespace lowdim {

struct SmoothedPcaOptions {
  std::optional<size_t> components = std::nullopt;  // By default 128, or d if that is more.
  std::optional<size_t> neighbors = std::nullopt;   // By default 25, or fewer in a small set.
  size_t smoothing_steps = 3;
  double ridge = 1;  // Times the mean squared distance of a row from the mean.

  bool operator==(const SmoothedPcaOptions&) const = default;
};

struct SmoothedPcaReport {
  double smoothed_share = 0;  // Of the variance in step 3, what the d components hold.
  double fitted_share = 0;    // Of theirs, what the regression explains.
};

Status Validate(const SmoothedPcaOptions& options);
Status Resolve(SmoothedPcaOptions& options, const TrainingSet& set, std::optional<size_t>& dim);
StatusOr<Fitted<SmoothedPcaReport>> Fit(SmoothedPcaOptions& options, const TrainingTask& task,
                                        const Context& context);

}  // namespace lowdim
