#include "core/base/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/samples.h"

namespace lowdim::test {
namespace {

// Each test runs on every instruction set that this CPU has, at lengths around the vector sizes.
template <typename Check>
void ForEachTargetAndLength(const Check& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const size_t length : {1, 3, 7, 8, 15, 16, 17, 31, 32, 33, 64, 65, 199, 201, 784}) {
      SCOPED_TRACE(testing::Message() << hwy::TargetName(target) << ", length " << length);
      check(length);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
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

TEST(Kernels, ByteDistancesAreExactEvenPastThirtyTwoBits) {
  ForEachTargetAndLength([](size_t length) {
    std::mt19937 engine(length);
    std::vector<uint8_t> a(length);
    std::vector<uint8_t> b(length);
    int64_t expected = 0;
    for (size_t i = 0; i < length; ++i) {
      a[i] = engine();
      b[i] = engine();
      expected += int64_t{a[i] - b[i]} * (a[i] - b[i]);
    }
    EXPECT_EQ(SquaredDistance(a.data(), b.data(), length), static_cast<float>(expected));
    a.assign(length * 100, 0);
    b.assign(length * 100, 255);
    EXPECT_EQ(SquaredDistance(a.data(), b.data(), a.size()), static_cast<float>(a.size() * 65025));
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

TEST(Kernels, QuantizeRoundsAndClamps) {
  ForEachTargetAndLength([](size_t length) {
    Matrix<float> values = Gaussian(1, length, 4);
    values[0][0] = 1e30F;
    const std::vector<float> low(length, -1);
    std::vector<uint8_t> codes(length);
    Quantize(values[0], low.data(), 128, codes.data());
    for (size_t i = 0; i < length; ++i) {
      EXPECT_NEAR(codes[i], std::clamp((values[0][i] + 1) * 128, 0.0F, 255.0F), 0.5);
    }
  });
}

}  // namespace
}  // namespace lowdim::test
