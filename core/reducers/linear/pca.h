// Principal component analysis: the d orthonormal directions of greatest variance, which are the
// leading eigenvectors of the covariance. Coordinates are in the units of the inputs.
#pragma once

#include "core/base/context.h"
#include "core/reducers/reducer.h"

namespace lowdim {

enum class PcaSolver : uint8_t { kExact, kRandomized };

struct PcaOptions {
  // By default, exact if there are at most 2,048 features or rows.
  std::optional<PcaSolver> solver = std::nullopt;

  bool operator==(const PcaOptions&) const = default;
};

struct PcaReport {
  // For each coordinate: its variance, and that as a share of the inputs' total.
  std::vector<double> variances;
  std::vector<double> shares;
};

inline Status Validate(const PcaOptions& /*options*/) { return OkStatus(); }
Status Resolve(PcaOptions& options, const TrainingSet& set, std::optional<size_t>& dim);
StatusOr<Fitted<PcaReport>> Fit(PcaOptions& options, const TrainingTask& task,
                                const Context& context);

}  // namespace lowdim
