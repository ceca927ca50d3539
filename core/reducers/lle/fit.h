// Locally linear embedding (Roweis and Saul, 2000) of N distinct rows into d coordinates:
//
//   1. Find each row's k nearest other rows.
//   2. Find the weights that rebuild it from them (weights.h). They form the sparse N x N matrix W.
//   3. Find the N x d coordinates Y that the same weights rebuild best. With A = I - W, that
//      minimises |A Y|^2 subject to mean 0 and covariance I, so the columns of Y are the
//      eigenvectors of M = A'A with the smallest eigenvalues, the constant vector aside.
#pragma once

#include <cstddef>
#include <optional>

#include "core/base/context.h"
#include "core/base/status.h"
#include "core/eigen/smallest.h"
#include "core/reducers/reducer.h"

namespace lowdim {

enum class LleVariant : uint8_t { kStandard, kModified, kLtsa, kHessian };  // See variants.h.

struct LleOptions {
  static constexpr size_t kDefaultNeighbors = 12;

  // k. Too few break the data into pieces; too many cut across its folds. The default shrinks to
  // fit a small set.
  std::optional<size_t> neighbors = std::nullopt;
  // How strongly the weights are drawn toward being equal, relative to a neighbourhood's size.
  double regularization = 1e-3;
  LleVariant variant = LleVariant::kStandard;

  bool operator==(const LleOptions&) const = default;
};

struct LleReport {
  double neighbor_recall = 1;  // Sampled, against exact search.
  size_t pieces = 1;
  size_t largest_piece_rows = 0;
  size_t closed_groups = 1;
  size_t added_edges = 0;
  EigenSummary eigen;  // Of the largest piece.
};

// Before it shrinks to fit a small set.
size_t DefaultNeighbors(LleVariant variant, size_t dim);

Status Validate(const LleOptions& options);
Status Resolve(LleOptions& options, const TrainingSet& set, std::optional<size_t>& dim);

StatusOr<Fitted<LleReport>> Fit(const LleOptions& resolved, const TrainingTask& task,
                                const Context& context);

}  // namespace lowdim
