#include "core/reducers/lle/embedding.h"
#include "core/base/groups.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace lowdim {
namespace {

SparseMatrix Submatrix(const SparseMatrix& a, std::span<const RowId> members,
                       const RowLists& rows_of, const std::vector<RowId>& place_in_piece) {
  SparseMatrix part;
  for (const RowId member : members) {
    for (const RowId row : rows_of[member]) {
      part.columns.Append(a.columns[row]);
      part.values.insert(part.values.end(), a.RowValues(row).begin(), a.RowValues(row).end());
    }
  }
  part.extra_rows = static_cast<ptrdiff_t>(part.size() - members.size());
  for (RowId& column : part.columns.items) column = place_in_piece[column];
  return part;
}

}  // namespace

StatusOr<PieceEmbedding> EmbedPieces(const SparseMatrix& a, const Components& pieces,
                                     const EigenOptions& options, const Context& context) {
  std::vector<RowId> first_column(a.size());
  for (size_t row = 0; row < a.size(); ++row) first_column[row] = a.columns[row][0];
  const RowLists rows_of = GroupMembers(first_column, a.cols());
  std::vector<RowId> place_in_piece(a.cols());
  for (size_t piece = 0; piece < pieces.size(); ++piece) {
    RowId place = 0;
    for (const RowId row : pieces.members[piece]) place_in_piece[row] = place++;
  }
  Matrix<double> coordinates(a.cols(), options.count);
  const auto embed = [&](size_t piece, const Context& part) -> StatusOr<EigenSummary> {
    const std::span<const RowId> members = pieces.members[piece];
    EigenOptions piece_options = options;
    piece_options.count = std::min(options.count, members.size() - 1);
    LOWDIM_ASSIGN_OR_RETURN(
        Eigenpairs pairs,
        SmallestEigenpairs(Submatrix(a, members, rows_of, place_in_piece), piece_options, part));
    for (size_t i = 0; i < members.size(); ++i) {
      std::ranges::transform(pairs.vectors[i], coordinates[members[i]].begin(),
                             [&](double value) { return value * std::sqrt(members.size()); });
    }
    return std::move(pairs.summary);
  };
  const auto share_before = [&](size_t piece) {
    return static_cast<double>(pieces.members.offsets[piece]) / static_cast<double>(a.cols());
  };

  // Pieces come largest first. A large one takes all threads; small ones take one each.
  std::vector<StatusOr<EigenSummary>> summaries(pieces.size());
  size_t large = 0;
  for (; large < pieces.size(); ++large) {
    const size_t size = pieces.members[large].size();
    if (DefaultEigenSolver(size, options.count) == EigenSolver::kDense) break;
    summaries[large] = embed(large, context.Part(share_before(large), share_before(large + 1)));
    LOWDIM_RETURN_IF_ERROR(summaries[large].status());
  }
  const Context rest = context.Phase("eigenvectors", share_before(large), 1);
  LOWDIM_RETURN_IF_ERROR(rest.ParallelFor(pieces.size() - large, 1, [&](size_t i, size_t /*end*/) {
    summaries[large + i] = embed(large + i, Context());
  }));

  for (const StatusOr<EigenSummary>& summary : summaries) {
    LOWDIM_RETURN_IF_ERROR(summary.status());
    summaries[0]->converged &= summary->converged;
  }
  return PieceEmbedding{.coordinates = std::move(coordinates), .summary = *summaries[0]};
}

}  // namespace lowdim
