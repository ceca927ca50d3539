// Linear discriminant analysis: the d directions in which the class means vary most, relative to
// the shrunk covariance within classes (whitening.h). A class has variance 1 along each.
#pragma once

#include "core/base/context.h"
#include "core/reducers/linear/separation.h"
#include "core/reducers/reducer.h"

namespace lowdim {

struct LdaOptions {
  std::optional<double> shrinkage = std::nullopt;  // From 0 to 1. By default, from the data.

  bool operator==(const LdaOptions&) const = default;
};

struct LdaReport {
  std::vector<double> shares;  // Of the variance between classes, for each coordinate.
  ClosestPair closest;
};

Status Validate(const LdaOptions& options);
Status Resolve(LdaOptions& options, const TrainingSet& set, std::optional<size_t>& dim);
StatusOr<Fitted<LdaReport>> Fit(LdaOptions& options, const TrainingTask& task,
                                const Context& context);

}  // namespace lowdim
