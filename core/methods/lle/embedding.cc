#include "core/methods/lle/embedding.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/groups.h"

namespace lowdim {
namespace {

SparseMatrix PartFor(const SparseMatrix& a, std::span<const RowId> members, const RowLists& rows_of,
                     std::span<const RowId> place_in_piece) {
  std::vector<RowId> rows;
  for (const RowId member : members)
    rows.insert(rows.end(), rows_of[member].begin(), rows_of[member].end());
  return Submatrix(a, rows, place_in_piece, members.size());
}

// Planning a factor costs time and memory too, so for many rows its size is predicted first. Past a
// size, it would take longer than all the rest of the fit, however much memory there is.
StatusOr<bool> IsWorthFactoring(std::span<const RowId> members, const CoarseModel& coarse,
                                MemoryBudget memory, const Context& context) {
  constexpr double kQuickEntries = 1e9;
  constexpr double kQuickEntriesPerRow = 1000;
  if (members.size() <= kAlwaysPlanned) return true;
  LOWDIM_ASSIGN_OR_RETURN(const double entries, coarse.PredictFactorEntries(members, context));
  return entries <= std::max(kQuickEntries, kQuickEntriesPerRow * members.size()) &&
         memory.Allows(static_cast<size_t>(entries) * sizeof(float));
}

StatusOr<Eigenpairs> SolvePiece(const SparseMatrix& a, std::span<const RowId> members,
                                const CoarseModel& coarse, const EigenOptions& options,
                                const Context& context) {
  if (DefaultEigenSolver(a.cols(), options.count) == EigenSolver::kDense ||
      !coarse.CanSample(members.size(), options.count)) {
    return SmallestEigenpairs(a, options, context);
  }
  LOWDIM_ASSIGN_OR_RETURN(const bool direct, IsWorthFactoring(members, coarse, options.memory,
                                                              context.Phase("ordering", 0, 0)));
  if (direct) {
    StatusOr<Eigenpairs> pairs = SmallestEigenpairs(a, options, context);
    if (!absl::IsResourceExhausted(pairs.status())) return pairs;
  }
  const RoughVectors rough = [&](size_t count, MemoryBudget memory, const Context& part) {
    return coarse.Place(members, count, memory, part.Phase("coarse map", 0, 1));
  };
  return RefineEigenpairs(a, rough, options, context);
}

}  // namespace

StatusOr<PieceEmbedding> EmbedPieces(const SparseMatrix& a, const Components& pieces,
                                     const CoarseModel& coarse, const EigenOptions& options,
                                     const Context& context) {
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
    LOWDIM_ASSIGN_OR_RETURN(Eigenpairs pairs,
                            pieces.size() == 1
                                ? SolvePiece(a, members, coarse, piece_options, part)
                                : SolvePiece(PartFor(a, members, rows_of, place_in_piece), members,
                                             coarse, piece_options, part));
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
