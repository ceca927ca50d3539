#pragma once

#include "core/base/components.h"
#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/eigen/smallest.h"
#include "core/eigen/sparse_matrix.h"
#include "core/methods/lle/coarse.h"

namespace lowdim {

// The factor of a piece of up to this many rows is planned without first predicting its size.
inline constexpr size_t kAlwaysPlanned = 200'000;

struct PieceEmbedding {
  Matrix<double> coordinates;
  // This describes the largest piece, except that `converged` covers all pieces.
  EigenSummary summary;
};

// Solves the eigenproblem of A for each piece (connected component) alone. A row of A belongs to
// its first column. Within a piece the coordinates have mean 0 and covariance I; one of n <=
// options.count rows fills only the first n - 1 columns. A piece whose factor would be too large
// goes from coarse to fine.
StatusOr<PieceEmbedding> EmbedPieces(const SparseMatrix& a, const Components& pieces,
                                     const CoarseModel& coarse, const EigenOptions& options,
                                     const Context& context);

}  // namespace lowdim
