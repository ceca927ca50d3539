#pragma once

#include <cstddef>
#include <span>

#include "core/base/context.h"
#include "core/base/feature_rows.h"

namespace lowdim {

struct NeighborhoodQuality {
  // 1 if each row's neighbours in the map are its neighbours in the input, about 0.5 for a random
  // map (Venna and Kaski, 2001).
  double trustworthiness = 0;
  // The share of a row's neighbours in the map that are among its k nearest in the input.
  double neighbors_kept = 0;
};

// With r(i, j) the rank of j among the input neighbours of i, and S the sample,
//
//   T = 1 - 2 / (|S| k (2N - 3k - 1)) * sum over i in S, j among the k nearest to i in the map
//                                       of max(0, r(i, j) - k).
//
// Ranks are among all N rows, so a sample estimates the whole without bias. Needs 1 <= k < N / 2.
StatusOr<NeighborhoodQuality> MeasureNeighborhoods(FeatureRows inputs,
                                                   MatrixView<float> coordinates,
                                                   std::span<const RowId> sample, size_t k,
                                                   const Context& context);

}  // namespace lowdim
