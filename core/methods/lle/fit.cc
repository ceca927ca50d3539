#include "core/methods/lle/fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/depth_first.h"
#include "core/eigen/inverse.h"
#include "core/graph/graph_map.h"
#include "core/graph/layout.h"
#include "core/graph/local_grams.h"
#include "core/graph/neighborhoods.h"
#include "core/graph/novelty.h"
#include "core/graph/piecewise.h"
#include "core/methods/lle/embedding.h"
#include "core/methods/lle/variants.h"
#include "core/neighbors/distance_sample.h"
#include "core/neighbors/neighbor_index.h"
#include "core/neighbors/weights.h"

namespace lowdim {
namespace {

struct Weights {
  SparseMatrix a;  // This is I - W, with the diagonal first in each row.
  std::vector<double> residuals;
};

RowLists PatternOfA(const RowLists& neighbors) {
  RowLists pattern;
  for (RowId row = 0; row < neighbors.size(); ++row) {
    pattern.items.push_back(row);
    pattern.Append(neighbors[row]);
  }
  return pattern;
}

StatusOr<Weights> FitAllWeights(const TrainingTask& task, const RowLists& neighbors, size_t k,
                                double regularization, const Context& context) {
  const FeatureRows rows = task.index.rows();
  Weights result;
  result.residuals.resize(rows.rows());
  SparseMatrix& a = result.a;
  a.columns = PatternOfA(neighbors);
  a.values.resize(a.columns.items.size());
  const std::vector<RowId> order =
      DepthFirstOrder(rows.rows(), [&](RowId row) { return neighbors[row]; });
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.rows(), 128, [&](size_t begin, size_t end) {
    for (const RowId row : std::span(order).subspan(begin, end - begin)) {
      const bool is_shared = task.grams != nullptr && neighbors[row].size() == k;
      const LocalFit fit = is_shared ? task.grams->FitWeights(row, k, regularization)
                                     : FitWeights(rows[row], rows, neighbors[row], regularization);
      double* entries = &a.values[a.columns.offsets[row]];
      entries[0] = 1;
      std::ranges::transform(fit.weights, entries + 1, std::negate());
      result.residuals[row] = fit.residual;
    }
  }));
  return result;
}

std::vector<double> NearestDistances(MatrixView<Neighbor> nearest) {
  std::vector<double> gaps(nearest.rows());
  for (size_t row = 0; row < gaps.size(); ++row)
    gaps[row] = std::sqrt(double{nearest[row][0].squared_distance});
  return gaps;
}

v1::LleReport ReportOn(const Neighborhoods& graph) {
  v1::LleReport report;
  report.set_pieces(graph.pieces.size());
  report.set_largest_piece_rows(graph.pieces.members[0].size());
  report.set_closed_groups(graph.closed_groups);
  report.set_added_edges(graph.added_edges);
  return report;
}

void Describe(const EigenSummary& summary, v1::EigenReport& report) {
  // The API counts the solvers in the same order, from 1.
  static_assert(static_cast<int>(EigenSolver::kCoarseToFine) + 1 ==
                v1::EIGEN_SOLVER_COARSE_TO_FINE);
  report.set_solver(static_cast<v1::EigenSolver>(static_cast<int>(summary.solver) + 1));
  report.mutable_eigenvalues()->Assign(summary.eigenvalues.begin(), summary.eigenvalues.end());
  report.mutable_residuals()->Assign(summary.residuals.begin(), summary.residuals.end());
  report.set_converged(summary.converged);
  report.set_iterations(summary.iterations);
  report.set_factor_bytes(summary.factor_bytes);
}

std::vector<std::string> Warnings(const v1::LleReport& report, const TrainingTask& task) {
  constexpr double kLowRecall = 0.95;
  std::vector<std::string> warnings;
  if (report.neighbor_recall() < kLowRecall) {
    warnings.push_back(fmt::format(
        "The approximate search found only {:.0f}% of the true neighbours. Exact neighbour search "
        "finds them all, in more time.",
        100 * report.neighbor_recall()));
  }
  if (report.pieces() > 1) {
    warnings.push_back(
        WarningOfPieces(report.pieces(), report.largest_piece_rows(), task.index.rows().rows()));
  }
  if (report.closed_groups() > report.pieces()) {
    warnings.push_back(fmt::format(
        "{} groups of rows take all their neighbours from among themselves, and were tied to the "
        "rest by {} added edges. The map may squeeze such a group together. Try more neighbours.",
        report.closed_groups(), report.added_edges()));
  }
  if (!report.eigen().converged() && report.eigen().solver() == v1::EIGEN_SOLVER_COARSE_TO_FINE) {
    warnings.emplace_back(
        "The eigenproblem was too large to solve directly, so the map is approximate: that of a "
        "sample, refined on all rows. The report has its residuals.");
  } else if (!report.eigen().converged()) {
    warnings.emplace_back(
        "The eigenvectors did not reach their tolerance, so the map is approximate. More "
        "neighbours or stronger regularization make the problem easier.");
  }
  return warnings;
}

StatusOr<Matrix<float>> FindCoordinates(const SparseMatrix& a, const Components& pieces,
                                        const TrainingTask& task, const CoarseModel& coarse,
                                        const EigenOptions& options, v1::LleReport& report,
                                        const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(PieceEmbedding embedding,
                          EmbedPieces(a, pieces, coarse, options, context.Part(0, 0.98)));
  Describe(embedding.summary, *report.mutable_eigen());
  return FinishMap(std::move(embedding.coordinates), pieces.members, task, context.Part(0.98, 1));
}

}  // namespace

v1::LleOptions StandardLle(size_t neighbors, double regularization) {
  v1::LleOptions options;
  options.set_neighbors(neighbors);
  options.set_regularization(regularization);
  options.set_variant(v1::LLE_VARIANT_STANDARD);
  return options;
}

StatusOr<Fitted<v1::LleReport>> FitLle(const v1::LleOptions& options, const TrainingTask& task,
                                       const Context& context) {
  const FeatureRows rows = task.index.rows();
  const size_t k = options.neighbors();
  // This covers the graph, A, and the copies that the solver makes of them.
  constexpr size_t kBytesPerEdge = 80;
  const bool is_standard = options.variant() == v1::LLE_VARIANT_STANDARD;
  const size_t edges = is_standard ? k : (k + 1) * (k + 1);
  const bool checks_recall = task.index.kind() != NeighborSearch::kExact && task.sample != nullptr;
  LOWDIM_ASSIGN_OR_RETURN(
      const MemoryBudget memory,
      task.memory.Claim(rows.rows() * (edges * kBytesPerEdge + task.dim * 2 * sizeof(double)) +
                        (checks_recall ? task.sample->Bytes(context) : 0)));
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> nearest,
                          (task.graph != nullptr ? *task.graph : task.index)
                              .Graph(k, context.Phase("neighbors", 0, 0.2)));
  LOWDIM_ASSIGN_OR_RETURN(Neighborhoods graph, JoinClosedGroups(nearest.view(), context));
  LOWDIM_RETURN_IF_ERROR(CheckPieceCount(graph.pieces.size(), k, "spec.lle.neighbors"));
  v1::LleReport report = ReportOn(graph);
  EigenOptions eigen{
      .count = task.dim, .seed = task.seed, .memory = memory, .can_factor_a = is_standard};
  const bool factors_all = is_standard && graph.pieces.size() == 1 &&
                           rows.rows() <= kAlwaysPlanned &&
                           DefaultEigenSolver(rows.rows(), task.dim) == EigenSolver::kSparseLu;
  // The ordering takes one thread, so the weights and the check of recall go beside it. The first
  // job is this thread's, and so gains the helper when that is done.
  StatusOr<Weights> fitted;
  StatusOr<double> recall = 1.0;
  LOWDIM_RETURN_IF_ERROR(
      context.Silent().ParallelFor(factors_all ? 2 : 1, 1, [&](size_t job, size_t /*end*/) {
        if (job == 1) {
          // If this fails, the solver meets the same failure, and knows what to do about it.
          eigen.plan =
              PlanThroughA(PatternOfA(graph.lists), memory, context.Silent()).value_or(nullptr);
          return;
        }
        fitted = FitAllWeights(task, graph.lists, k, options.regularization(),
                               context.Phase("weights", 0.2, 0.3));
        if (checks_recall) recall = task.sample->RecallOf(nearest.view(), context.Silent());
        if (factors_all) context.Phase("ordering", 0.3, 0.3);
      }));
  LOWDIM_ASSIGN_OR_RETURN(Weights weights, std::move(fitted));
  LOWDIM_RETURN_IF_ERROR(recall.status());
  report.set_neighbor_recall(*recall);
  GraphMap::Parts parts{.neighbors = k,
                        .regularization = options.regularization(),
                        .typical_residual = TypicalResidual(std::move(weights.residuals),
                                                            NearestDistances(nearest.view()))};
  if (!is_standard) {
    LOWDIM_ASSIGN_OR_RETURN(weights.a, AlignmentRows(options.variant(), rows, weights.a, task.dim,
                                                     context.Phase("weights", 0.3, 0.4)));
  }
  const CoarseModel coarse(task.index, k, options.regularization(), task.seed);
  LOWDIM_ASSIGN_OR_RETURN(parts.coordinates, FindCoordinates(weights.a, graph.pieces, task, coarse,
                                                             eigen, report, context.Part(0.3, 1)));
  parts.piece_of = std::move(graph.pieces.component_of);
  return Fitted<v1::LleReport>{.reducer = std::make_unique<GraphMap>(task.index, std::move(parts)),
                               .report = report,
                               .warnings = Warnings(report, task),
                               .advice = kAdviceForSheets};
}

}  // namespace lowdim
