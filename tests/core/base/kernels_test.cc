#include "core/base/kernels.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/row_kernels.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/samples.h"

namespace lowdim::test {
namespace {

// Each test runs on every instruction set that this CPU has, at lengths around the vector sizes.
template <typename Check>
void ForEachTargetAndLength(const Check& check) {
  ForEachInstructionSet([&] {
    for (const size_t length : {1, 3, 7, 8, 15, 16, 17, 31, 32, 33, 64, 65, 199, 201, 784}) {
      SCOPED_TRACE(testing::Message() << "length " << length);
      check(length);
    }
  });
}

TEST(Kernels, DistancesMatchASumInDoubleAndEachOther) {
  ForEachTargetAndLength([](size_t length) {
    const Matrix<float> queries = Gaussian(10, length, 1);
    const Matrix<float> rows = Gaussian(5, length, 2);
    Matrix<float> table(10, 5);
    SquaredDistanceTable(queries.view(), rows.view(), table.data(), 5);
    for (size_t q = 0; q < 10; ++q) {
      for (size_t r = 0; r < 5; ++r) {
        const double expected = SlowSquaredDistance(queries[q], rows[r]);
        EXPECT_NEAR(table[q][r], expected, 1e-5 * expected);
        EXPECT_EQ(table[q][r], SquaredDistance(queries[q].data(), rows[r].data(), length));
      }
    }
  });
}

TEST(Kernels, PanelDistancesMatchASumInDouble) {
  ForEachTargetAndLength([](size_t length) {
    const Matrix<float> panel = Gaussian(length, kPanelRows, 1);
    const Matrix<float> query = Gaussian(1, length, 2);
    std::vector<float> distances(kPanelRows);
    const float least = SquaredDistancesToPanel(query[0], panel.data(), distances.data());
    EXPECT_EQ(least, std::ranges::min(distances));
    for (size_t row = 0; row < kPanelRows; ++row) {
      const std::vector<double> column = Column(panel.view(), row);
      const double expected =
          SlowSquaredDistance(query[0], std::vector<float>(column.begin(), column.end()));
      EXPECT_NEAR(distances[row], expected, 1e-5 * expected);
    }
  });
}

TEST(Kernels, GramHasDoublePrecision) {
  ForEachTargetAndLength([](size_t length) {
    constexpr size_t kRows = 7;
    const Matrix<float> rows = Gaussian(kRows + 1, length, 3);
    const std::span<const float> center = rows[kRows];
    std::vector<const float*> pointers(kRows);
    for (size_t i = 0; i < kRows; ++i) pointers[i] = rows[i].data();
    std::vector<double> gram(kRows * kRows);
    CenteredGram(center, pointers, gram.data());
    for (size_t i = 0; i < kRows; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        double expected = 0;
        for (size_t c = 0; c < length; ++c) {
          expected += (double{rows[i][c]} - center[c]) * (double{rows[j][c]} - center[c]);
        }
        EXPECT_NEAR(gram[i * kRows + j], expected, 1e-10);
      }
    }
  });
}

TEST(Kernels, PassesOverARowMatchPlainLoops) {
  ForEachTargetAndLength([](size_t length) {
    Matrix<float> rows = Gaussian(4, length, 4);
    const std::vector<float> values(rows[0].begin(), rows[0].end());
    const CountsUpTo counts = CountUpTo(values, values[0]);
    EXPECT_EQ(counts.less, std::ranges::count_if(values, [&](float v) { return v < values[0]; }));
    EXPECT_EQ(counts.at_most, counts.less + 1);
    ScaleColumns(values, rows[1].data(), rows[2].data(), 1, rows[3].data());
    CenterAndScale(rows[0], rows[1].data(), 0.3);
    for (size_t i = 0; i < length; ++i) {
      EXPECT_EQ(rows[3][i], std::clamp((values[i] - rows[1][i]) * rows[2][i], -1.0F, 1.0F));
      EXPECT_EQ(rows[0][i], static_cast<float>((double{values[i]} - rows[1][i]) * 0.3));
    }
    EXPECT_TRUE(AreWithin(rows[3], 1));
    for (const float beyond : {-1.001F, NAN}) {
      rows[3].back() = beyond;
      EXPECT_FALSE(AreWithin(rows[3], 1));
    }
  });
}

}  // namespace
}  // namespace lowdim::test
