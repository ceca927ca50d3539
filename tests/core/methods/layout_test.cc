// The parts of UMAP and t-SNE, each beside its formula.
#include <array>
#include <cmath>

#include "core/methods/tsne/repulsion.h"
#include "core/methods/umap/kernels.h"
#include "core/neighbors/weights.h"
#include "tests/support/methods.h"

namespace lowdim::test {
namespace {

class LayoutIn : public testing::TestWithParam<size_t> {
 protected:
  static Matrix<float> Spread(size_t rows, float size) {
    Matrix<float> points = Gaussian(rows, GetParam(), 1);
    for (float& value : points.values()) value *= size;
    return points;
  }

  // Each row is joined to the next 11, and its last group is padded.
  static PaddedEdges Band(size_t rows) {
    PaddedEdges edges{.offsets = {0}};
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 1; i <= 16; ++i) {
        edges.targets.push_back((i <= 11 ? (row + i) % rows : row) * GetParam());
        edges.weights.push_back(i <= 11 ? 1.0F / i : 0);
      }
      edges.offsets.push_back(edges.targets.size());
    }
    return edges;
  }
};

TEST_P(LayoutIn, TsnesPushesAreNearThoseOfAllPairs) {
  for (const float size : {1e-4F, 1.0F, 30.0F}) {
    const Matrix<float> points = Spread(1500, size);
    Matrix<float> pushes(points.rows(), points.cols());
    const double z = Must(Repulsion().Sum(points.view(), pushes, Parallel()));
    double slow_z = 0;
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < points.rows(); ++i) {
      std::array<double, 3> push{};
      for (size_t j = 0; j < points.rows(); ++j) {
        const double q = i == j ? 0 : 1 / (1 + SlowSquaredDistance(points[i], points[j]));
        slow_z += q;
        for (size_t axis = 0; axis < points.cols(); ++axis)
          push[axis] += q * q * (points[i][axis] - points[j][axis]);
      }
      for (size_t axis = 0; axis < points.cols(); ++axis) {
        errors += std::pow(pushes[i][axis] - push[axis], 2);
        squares += push[axis] * push[axis];
      }
    }
    EXPECT_NEAR(z / slow_z, 1, 0.03) << size;
    EXPECT_LT(std::sqrt(errors / squares), 0.06) << size;
  }
}

TEST_P(LayoutIn, TsnesPullsAreTheSumOverEdges) {
  const Matrix<float> points = Spread(40, 2);
  Matrix<float> pulls(points.rows(), points.cols());
  SumPulls(Band(40), points.view(), 0, 40, pulls.data());
  for (size_t row = 0; row < 40; ++row) {
    for (size_t axis = 0; axis < points.cols(); ++axis) {
      double sum = 0;
      for (size_t i = 1; i <= 11; ++i) {
        const auto other = points[(row + i) % 40];
        sum +=
            (points[row][axis] - other[axis]) / i / (1 + SlowSquaredDistance(points[row], other));
      }
      EXPECT_NEAR(pulls[row][axis], sum, 1e-5);
    }
  }
}

// The rows have from 0 to 39 edges, and leave the last slice part empty.
TEST_P(LayoutIn, UmapsForcesFollowTheirFormula) {
  constexpr size_t kRows = 70;
  constexpr float kA = 1.6F;
  constexpr float kB = 0.9F;
  const Matrix<float> points = Spread(kRows, 2);
  const size_t dim = points.cols();
  SparseMatrix graph;
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t i = 1; i <= row % 40; ++i) {
      graph.columns.items.push_back((row + i) % kRows);
      graph.values.push_back(1.0 / i);
    }
    graph.columns.offsets.push_back(graph.values.size());
  }
  const SlicedEdges edges = Must(SlicedEdges::Of(graph, points.view(), {}));
  Matrix<float> by_axis(dim, edges.slices() * SlicedEdges::kRows);
  // Wherever its run starts, a row is then pushed by each of the first kOthers rows.
  Matrix<float> shuffled(dim, 2 * UmapEpoch::kRun);
  for (size_t axis = 0; axis < dim; ++axis) {
    for (size_t place = 0; place < kRows; ++place)
      by_axis[axis][place] = points[edges.row_at[place]][axis];
    for (size_t i = 0; i < shuffled.cols(); ++i)
      shuffled[axis][i] = points[i / SlicedEdges::kRows % UmapEpoch::kOthers][axis];
  }
  Matrix<float> means(dim, by_axis.cols());
  Matrix<float> squares(dim, by_axis.cols());
  Matrix<float> moved(dim, by_axis.cols());
  MoveUmapSlices({edges, by_axis.view(), shuffled.view(), 7, kA, kB, 1, means.data(),
                  squares.data(), moved.data()},
                 0, edges.slices());
  for (size_t place = 0; place < kRows; ++place) {
    const RowId row = edges.row_at[place];
    for (size_t axis = 0; axis < dim; ++axis) {
      const auto bounded = [&](size_t other, bool pulls) {
        const double t = 1e-9 + SlowSquaredDistance(points[row], points[other]);
        const double q = 1 / (1 + kA * std::pow(t, kB));
        const double strength = 2 * kB * q * (pulls ? -kA * std::pow(t, kB - 1) : 1 / (t + 1e-3));
        return std::clamp(strength * (points[row][axis] - points[other][axis]), -4.0, 4.0);
      };
      double force = 0;
      double degree = 0;
      for (size_t i = 1; i <= row % 40; ++i) {
        force += 2.0 / i * bounded((row + i) % kRows, true);
        degree += 1.0 / i;
      }
      for (size_t other = 0; other < UmapEpoch::kOthers; ++other)
        force += 5 * degree / UmapEpoch::kOthers * bounded(other, false);
      EXPECT_NEAR(means[axis][place] / (1 - UmapEpoch::kBeta1), force, 0.02);
    }
  }
}

TEST_P(LayoutIn, TheMapDoesNotDependOnTheThreads) {
  const Matrix<float> rows = LowRank(2500, 4, 6, 1);
  for (const MethodOptions& method :
       {MethodOptions(Options<v1::UmapOptions>("epochs: 15")),
        MethodOptions(Options<v1::TsneOptions>("epochs: 15 perplexity: 5"))}) {
    const auto fit = [&](const Context& context) {
      Records records = Numbered(rows.view());
      for (Document& document : records.documents) document.label.clear();
      const Model model =
          Must(FitModel(std::move(records), {.method = method, .dim = GetParam()}, context)).model;
      const std::span<const float> values =
          model.corpus().parts()[0].segment->contents().coordinates.values();
      return std::vector(values.begin(), values.end());
    };
    EXPECT_TRUE(fit(Context()) == fit(Parallel())) << method.method().name();
  }
}

INSTANTIATE_TEST_SUITE_P(Dimensions, LayoutIn, testing::Values(1, 2, 3));

TEST(WeightedMedian, StaysWithTheHeavierClusterAndIgnoresNegativeWeights) {
  const Matrix<float> points = FromRows({{0, 0}, {0, 0.1F}, {10, 0}, {-50, 0}});
  std::array<float, 2> median{};
  WeightedMedian(std::array{0.5, 0.4, 0.4, -0.3}, points.view(), std::array<RowId, 4>{0, 1, 2, 3},
                 median);
  EXPECT_LT(std::hypot(median[0], median[1]), 0.1);
}

}  // namespace
}  // namespace lowdim::test
