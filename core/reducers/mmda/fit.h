// Max-min distance analysis (Bian and Tao, 2011): the linear map that sets the closest two classes
// as far apart as it can, where LDA maximises a sum that distant classes dominate.
//
// Let a_k be the differences of the whitened class means (linear/whitening.h). MMDA maximises
//
//   f(W) = min over k of |W'a_k|^2   over r x d matrices W with orthonormal columns.
//
// That is not convex. sdp.h relaxes it and bounds it, and soft_min.h climbs it.
#pragma once

#include "core/base/context.h"
#include "core/reducers/linear/separation.h"
#include "core/reducers/reducer.h"

namespace lowdim {

enum class MmdaSolver : uint8_t {
  kSdp,         // The global relaxation, rounded.
  kSequential,  // From there, the paper's sequence of local relaxations.
  kSoftMin,     // From there and from other starts, ascent of a smooth minimum.
};

struct MmdaOptions {
  std::optional<double> shrinkage = std::nullopt;  // As for LDA.
  MmdaSolver solver = MmdaSolver::kSoftMin;
  // The last b of soft_min.h, by default 8192. A low one serves the mean error better.
  std::optional<double> sharpness = std::nullopt;

  bool operator==(const MmdaOptions&) const = default;
};

// Distances are not squared.
struct MmdaReport {
  ClosestPair closest;
  double upper_bound = 0;  // No map of this size sets every pair farther apart.
  double relaxed = 0;  // What the relaxation reached. Its optimum lies between this and the bound.
  double lda_distance = 0;  // Of the closest pair under LDA.
};

Status Validate(const MmdaOptions& options);
Status Resolve(MmdaOptions& options, const TrainingSet& set, std::optional<size_t>& dim);
StatusOr<Fitted<MmdaReport>> Fit(MmdaOptions& options, const TrainingTask& task,
                                 const Context& context);

}  // namespace lowdim
