#include <Eigen/Eigenvalues>
#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "core/eigen/chebyshev.h"
#include "core/eigen/dense.h"
#include "core/eigen/lobpcg.h"
#include "core/eigen/smallest.h"
#include "core/eigen/sparse_lu.h"
#include "core/neighbors/neighbor_index.h"
#include "core/neighbors/weights.h"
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

template <typename T>
Matrix<double> FactorAndSolve(const SparseMatrix& b, LuSystem system, const Context& context,
                              const Eigen::MatrixXd& sides) {
  const FactorPlan plan = Must(FactorPlan::Make(b.columns, sizeof(T), {}, context));
  Matrix<double> x(sides.rows(), sides.cols());
  AsEigen(x) = sides;
  Must(Must(SparseLu<T>::Factor(b, plan, context)).Solve(system, x, context));
  return x;
}

template <typename T>
void ExpectSolutions(double added_diagonal, double tolerance) {
  // The sparsest have many rows to peel, and the largest has separators of more than one panel.
  for (const auto& [size, per_row] : {std::pair{2, 9}, {40, 2}, {300, 2}, {900, 8}}) {
    SparseMatrix b = RandomSparse(size, per_row, size);
    for (RowId row = 0; row < b.size(); ++row) b.AddToDiagonal(row, added_diagonal);
    const Eigen::MatrixXd dense = Dense(b);
    const Eigen::MatrixXd sides = Eigen::MatrixXd::Random(size, 11);
    for (const auto system : {LuSystem::kPlain, LuSystem::kTransposed}) {
      Matrix<double> x = FactorAndSolve<T>(b, system, Parallel(), sides);
      const Eigen::MatrixXd matrix = system == LuSystem::kPlain ? dense : dense.transpose();
      EXPECT_LT((matrix * AsEigen(x) - sides).norm(), tolerance * AsEigen(x).norm()) << size;
      EXPECT_TRUE(std::ranges::equal(x.values(), FactorAndSolve<T>(b, system, {}, sides).values()));
    }
  }
}

TEST(SparseLu, SolvesBothSystemsWhateverTheThreads) {
  ExpectSolutions<double>(0, 1e-8);
  ExpectSolutions<float>(6, 1e-4);  // It has no digits to spare for the growth of poor pivots.
}

TEST(FactorPlan, PeelsEveryRowThatNoCycleNeeds) {
  RowLists pattern;  // 4 uses 3, which uses 0, which is on a cycle that uses 2.
  for (const auto& row : std::vector<std::vector<RowId>>{{0, 1}, {0, 1, 2}, {2}, {3, 0}, {4, 3}}) {
    pattern.Append(row);
  }
  const FactorPlan plan = Must(FactorPlan::Make(pattern, 8, {}, {}));
  EXPECT_THAT(plan.peeled, testing::ElementsAre(4, 3));
  EXPECT_THAT(plan.row_at, testing::UnorderedElementsAre(0, 1, 2));
}

TEST(SparseMatrix, ProductMatchesADenseOneAtEveryWidth) {
  const SparseMatrix a = RandomSparse(60, 4, 1);
  for (const size_t cols : {1, 7, 8, 19}) {
    Matrix<double> x(60, cols);
    AsEigen(x).setRandom();
    Matrix<double> product = Must(Multiply(a, x.view(), Parallel()));
    EXPECT_TRUE(AsEigen(product).isApprox(Dense(a) * AsEigen(x)));
  }
}

TEST(Chebyshev, IsPositiveDefiniteAndTendsToTheInverse) {
  SparseMatrix a = RandomSparse(100, 3, 1);
  for (RowId row = 0; row < 100; ++row) a.AddToDiagonal(row, 8);
  const Eigen::MatrixXd m = Dense(a).transpose() * Dense(a);
  Matrix<double> positions(100, 2);
  AsEigen(positions).setRandom();
  for (const size_t degree : {1, 5, 2000}) {
    Matrix<double> inverse(100, 100);
    AsEigen(inverse).setIdentity();
    Must(InvertByChebyshev(a, degree, positions.view())->Apply(inverse, Parallel()));
    const Eigen::MatrixXd found = AsEigen(inverse);
    EXPECT_TRUE(found.isApprox(found.transpose(), 1e-4));
    EXPECT_GT(found.selfadjointView<Eigen::Lower>().eigenvalues().minCoeff(), 0);
    EXPECT_EQ((m * found).isIdentity(1e-2), degree == 2000);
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

TEST(SmallestEigenpairs, UsesSinglePrecisionWhereOnlyThatFits) {
  const SparseMatrix a = IdentityMinusWeights(Gaussian(600, 15, 1).view(), 12);
  const EigenSummary wide = Must(SmallestEigenpairs(a, {}, Parallel())).summary;
  const MemoryBudget memory(LobpcgBytes(600, 2) + wide.factor_bytes * 3 / 4);
  const EigenSummary narrow = Must(SmallestEigenpairs(a, {.memory = memory}, Parallel())).summary;
  EXPECT_EQ(2 * narrow.factor_bytes, wide.factor_bytes);
  EXPECT_TRUE(narrow.converged);
  EXPECT_NEAR(narrow.eigenvalues[1] / wide.eigenvalues[1], 1, 1e-6);
}

TEST(RefineEigenpairs, ConvergesFromAUselessStartWhateverTheThreads) {
  const SparseMatrix a = IdentityMinusWeights(Gaussian(500, 15, 1).view(), 12);
  const RoughVectors zeros = [](size_t count, MemoryBudget, const Context&) {
    return Matrix<double>(500, count);
  };
  Eigenpairs refined = Must(RefineEigenpairs(a, zeros, {.count = 3}, Parallel()));
  Eigenpairs direct = Must(SmallestEigenpairs(a, {.count = 3}, Parallel()));
  EXPECT_TRUE(refined.summary.converged);
  EXPECT_TRUE(
      (AsEigen(refined.vectors).transpose() * AsEigen(direct.vectors)).cwiseAbs().isIdentity(1e-2));
  EXPECT_EQ(Must(RefineEigenpairs(a, zeros, {.count = 3}, {})).summary.eigenvalues,
            refined.summary.eigenvalues);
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
              FailsWith(StatusCode::kResourceExhausted, "may have 0.4"));
}

}  // namespace
}  // namespace lowdim::test
