#include <Eigen/LU>
#include <numeric>

#include "core/eigen/dense.h"
#include "core/graph/layout.h"
#include "core/graph/neighborhoods.h"
#include "core/neighbors/neighbor_index.h"
#include "core/neighbors/weights.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

TEST(Weights, MatchTheirClosedForm) {
  for (const auto& [k, cols] : {std::pair{1, 3}, {5, 40}, {12, 3}, {40, 300}}) {
    const Matrix<float> rows = Gaussian(k + 1, cols, k);
    std::vector<RowId> neighbors(k);
    std::iota(neighbors.begin(), neighbors.end(), 1);
    Eigen::MatrixXd c(k, cols);
    for (int j = 0; j < k; ++j) {
      for (int col = 0; col < cols; ++col) c(j, col) = double{rows[j + 1][col]} - rows[0][col];
    }
    const Eigen::MatrixXd g = c * c.transpose();
    const Eigen::MatrixXd inverse =
        (g + 1e-3 * g.trace() * Eigen::MatrixXd::Identity(k, k)).inverse();
    const Eigen::VectorXd expected = inverse.rowwise().sum() / inverse.sum();

    const LocalFit fit = FitWeights(rows[0], rows.view(), neighbors, 1e-3);
    EXPECT_THAT(fit.weights, testing::Pointwise(testing::DoubleNear(1e-10),
                                                std::vector(expected.begin(), expected.end())));
    EXPECT_NEAR(fit.residual, (c.transpose() * expected).norm(), 1e-9);
  }
}

TEST(Weights, AreBarycentricInATriangleAndEqualWhenAllCoincide) {
  const Matrix<float> rows = FromRows({{0, 0}, {4, 0}, {0, 2}});
  const std::vector<float> inside = {1, 1};
  EXPECT_THAT(FitWeights(inside, rows.view(), std::vector<RowId>{0, 1, 2}, 1e-10).weights,
              testing::Pointwise(testing::DoubleNear(1e-6), {0.25, 0.25, 0.5}));
  EXPECT_THAT(FitWeights(rows[1], rows.view(), std::vector<RowId>{1, 1}, 1e-3).weights,
              testing::Each(testing::DoubleEq(0.5)));
}

TEST(JoinClosedGroups, LeavesOneInEachPieceAndOnlyReversesEdges) {
  size_t graphs_mended = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Matrix<float> rows = Gaussian(200, 2, seed);
    const size_t k = 1 + seed % 4;
    const auto index = Must(NeighborIndex::Build(rows.view(), NeighborSearch::kExact, 0, {}));
    const Matrix<Neighbor> nearest = Must(index->Graph(k, {}));
    const Neighborhoods joined = Must(JoinClosedGroups(nearest.view(), {}));
    const std::vector<bool> closed = FindClosedGroups(joined.lists, StrongComponents(joined.lists));
    EXPECT_EQ(std::count(closed.begin(), closed.end(), true), joined.pieces.size());
    EXPECT_EQ(joined.lists.items.size(), 200 * k + joined.added_edges);
    for (RowId row = 0; row < 200; ++row) {
      for (const RowId added : joined.lists[row].subspan(k)) {
        EXPECT_THAT(RowsOf(nearest[added], k), testing::Contains(row));
        EXPECT_EQ(std::ranges::count(joined.lists[row], added), 1);
      }
    }
    graphs_mended += joined.closed_groups > joined.pieces.size() ? 1 : 0;
  }
  EXPECT_GT(graphs_mended, 10);
}

TEST(LayOutPieces, SeparatesPiecesEvenWithTheSameCentroid) {
  constexpr RowId kPieces = 12;
  for (const size_t dim : {1, 2, 5}) {
    // Each piece is a pair of opposite points, and every third is centred on the origin.
    Matrix<float> rows = Gaussian(size_t{2} * kPieces, 4, dim);
    Matrix<double> y(rows.rows(), dim);
    RowLists pieces;
    for (RowId row = 0; row < rows.rows(); row += 2) {
      if (row % 3 == 0) std::ranges::transform(rows[row], rows[row + 1].begin(), std::negate());
      y[row][0] = 1;
      y[row + 1][0] = -1;
      pieces.Append(std::vector<RowId>{row, row + 1});
    }
    Must(LayOutPieces(rows.view(), pieces, Metric::kEuclidean, 0, y, Parallel()));
    const auto map = AsEigen(y);
    EXPECT_NEAR(map.squaredNorm() / static_cast<double>(map.size()), 1, 1e-12);
    for (RowId a = 0; a < rows.rows(); a += 2) {
      for (RowId b = 0; b < a; b += 2) {
        const double widths =
            (map.row(a) - map.row(a + 1)).norm() + (map.row(b) - map.row(b + 1)).norm();
        EXPECT_GT((map.row(a) + map.row(a + 1) - map.row(b) - map.row(b + 1)).norm(),
                  1.49 * widths);
      }
    }
  }
}

}  // namespace
}  // namespace lowdim::test
