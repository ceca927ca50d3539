#include <Eigen/Eigenvalues>
#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "core/eigen/dense.h"
#include "core/eigen/smallest.h"
#include "core/eigen/sparse_lu.h"
#include "core/neighbors/neighbor_index.h"
#include "core/reducers/lle/weights.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

void AppendRow(SparseMatrix& a, const std::vector<RowId>& columns,
               const std::vector<double>& values) {
  a.columns.Append(columns);
  a.values.insert(a.values.end(), values.begin(), values.end());
}

Eigen::MatrixXd Dense(const SparseMatrix& a) {
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(a.size(), a.size());
  a.ForEachEntry([&](RowId row, RowId column, double value) { dense(row, column) = value; });
  return dense;
}

// Unsymmetric, and far from diagonally dominant, so that rows must be exchanged.
SparseMatrix RandomSparse(size_t size, size_t per_row, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  SparseMatrix a;
  for (RowId row = 0; row < size; ++row) {
    std::set<RowId> columns = {row};
    for (size_t i = 0; i < per_row; ++i) columns.insert(engine() % size);
    std::vector<double> values(columns.size());
    for (double& value : values) value = normal(engine);
    AppendRow(a, {columns.begin(), columns.end()}, values);
  }
  return a;
}

SparseMatrix IdentityMinusWeights(MatrixView<float> rows, size_t k) {
  const auto index = Must(NeighborIndex::Build(rows, NeighborSearch::kExact, 0, {}));
  const Matrix<Neighbor> graph = Must(index->Graph(k, Parallel()));
  SparseMatrix a;
  for (RowId row = 0; row < rows.rows(); ++row) {
    std::vector<RowId> columns = RowsOf(graph[row], k);
    std::vector<double> values = FitWeights(rows[row], rows, columns, 1e-3).weights;
    for (double& value : values) value = -value;
    columns.push_back(row);
    values.push_back(1);
    AppendRow(a, columns, values);
  }
  return a;
}

Matrix<double> FactorAndSolve(const SparseMatrix& b, SparseLu::System system,
                              const Context& context, const Eigen::MatrixXd& sides) {
  const FactorPlan plan = Must(FactorPlan::Make(b.columns, {}, context));
  Matrix<double> x(sides.rows(), sides.cols());
  AsEigen(x) = sides;
  Must(Must(SparseLu::Factor(b, plan, context)).Solve(system, x, context));
  return x;
}

TEST(SparseLu, SolvesBothSystemsWhateverTheThreads) {
  // The largest has separators of more than one panel.
  for (const auto& [size, per_row] : {std::pair{2, 1}, {40, 2}, {300, 2}, {900, 8}}) {
    const SparseMatrix b = RandomSparse(size, per_row, size);
    const Eigen::MatrixXd dense = Dense(b);
    const Eigen::MatrixXd sides = Eigen::MatrixXd::Random(size, 11);
    for (const auto system : {SparseLu::System::kPlain, SparseLu::System::kTransposed}) {
      Matrix<double> x = FactorAndSolve(b, system, Parallel(), sides);
      const Eigen::MatrixXd matrix = system == SparseLu::System::kPlain ? dense : dense.transpose();
      EXPECT_LT((matrix * AsEigen(x) - sides).norm(), 1e-8 * AsEigen(x).norm()) << size;
      EXPECT_TRUE(std::ranges::equal(x.values(), FactorAndSolve(b, system, {}, sides).values()));
    }
  }
}

TEST(SparseMatrix, SquareMatchesADenseProduct) {
  const SparseMatrix a = RandomSparse(60, 4, 1);
  EXPECT_TRUE(Dense(Squared(a)).isApprox(Dense(a).transpose() * Dense(a)));
}

TEST(SmallestEigenpairs, EverySolverMatchesADenseEigensolver) {
  for (const int count : {2, 10}) {
    const Matrix<float> points = count == 2 ? SCurve(350, 1).points : Gaussian(350, 15, 1);
    const SparseMatrix a = IdentityMinusWeights(points.view(), 12);
    const Eigen::MatrixXd m = Dense(a).transpose() * Dense(a);
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> reference(m);
    for (const auto solver :
         {EigenSolver::kDense, EigenSolver::kSparseLu, EigenSolver::kShiftedSquare}) {
      Eigenpairs pairs = Must(SmallestEigenpairs(
          a, {.count = static_cast<size_t>(count), .solver = solver}, Parallel()));
      EXPECT_EQ(pairs.summary.solver, solver);
      EXPECT_TRUE(pairs.summary.converged);
      for (int i = 0; i < count; ++i) {
        const Eigen::VectorXd x = AsEigen(pairs.vectors).col(i);
        const double value = reference.eigenvalues()[i + 1];
        EXPECT_NEAR(pairs.summary.eigenvalues[i], value, 1e-8 * value + 1e-14);
        EXPECT_NEAR(std::abs(x.dot(reference.eigenvectors().col(i + 1))), 1, 1e-8);
        EXPECT_NEAR(pairs.summary.residuals[i], (m * x - value * x).norm(), 1e-12);
      }
    }
  }
}

TEST(SmallestEigenpairs, FindsBothOfADoubleEigenvalueFarBelowRounding) {
  constexpr RowId kSize = 100000;  // On a ring, lambda = (1 - cos(2 pi / N))^2, about 4e-18.
  SparseMatrix a;
  for (RowId row = 0; row < kSize; ++row) {
    AppendRow(a, {row, (row + 1) % kSize, (row + kSize - 1) % kSize}, {1, -0.5, -0.5});
  }
  const double expected = 4 * std::pow(std::sin(std::numbers::pi / kSize), 4);
  const Eigenpairs pairs = Must(SmallestEigenpairs(a, {.count = 2}, Parallel()));
  EXPECT_TRUE(pairs.summary.converged);
  EXPECT_THAT(pairs.summary.eigenvalues,
              testing::Each(testing::DoubleNear(expected, 1e-5 * expected)));
}

TEST(SmallestEigenpairs, FallsBackWhenPivotingWithinPanelsIsNotEnough) {
  // With zeros on the diagonal, a leaf of the elimination has nothing to pivot on.
  constexpr RowId kSize = 400;
  const Matrix<float> noise = Gaussian(kSize, 2, 5);
  SparseMatrix ring;
  for (RowId row = 0; row < kSize; ++row) {
    const double u = 1 + noise[row][0] / 4;
    const double v = noise[row][1] / 4;
    AppendRow(ring, {row, (row + 1) % kSize, (row + 2) % kSize, (row + 37) % kSize},
              {0, u, v, -u - v});
  }
  const Eigenpairs pairs = Must(SmallestEigenpairs(ring, {.count = 2}, Parallel()));
  const Eigenpairs reference =
      Must(SmallestEigenpairs(ring, {.count = 2, .solver = EigenSolver::kDense}, {}));
  EXPECT_EQ(pairs.summary.solver, EigenSolver::kShiftedSquare);
  EXPECT_THAT(pairs.summary.eigenvalues,
              testing::Pointwise(testing::DoubleNear(1e-10), reference.summary.eigenvalues));
}

TEST(SmallestEigenpairs, RefusesAFactorPastTheLimit) {
  const SparseMatrix a = IdentityMinusWeights(Gaussian(400, 15, 1).view(), 12);
  EXPECT_THAT(SmallestEigenpairs(a, {.memory = MemoryBudget(400000)}, {}),
              FailsWith(StatusCode::kResourceExhausted, "400000 bytes"));
}

}  // namespace
}  // namespace lowdim::test
