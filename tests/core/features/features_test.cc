#include <cmath>

#include "core/base/groups.h"
#include "core/features/row_store.h"
#include "core/features/vector_featurizer.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

using testing::ElementsAre;

StatusOr<VectorFeaturizer> FitUnscaled(MatrixView<float> rows, Metric metric) {
  return VectorFeaturizer::Fit(rows, {std::vector<double>(rows.cols()), metric}, {});
}

std::vector<float> FeaturesOf(const VectorFeaturizer& featurizer, std::vector<float> vector) {
  Must(featurizer.Scale(vector));
  return vector;
}

TEST(VectorFeaturizer, KeepsSmallGapsBesideAWildRow) {
  const Matrix<float> rows = FromRows({{1, 2}, {1.5, 2}, {3, 1}, {1e18F, -1e18F}, {0, 0}});
  const auto featurizer = Must(FitUnscaled(rows.view(), Metric::kEuclidean));
  std::vector<float> a = FeaturesOf(featurizer, {1, 2});
  const auto squared = static_cast<float>(SlowSquaredDistance(a, FeaturesOf(featurizer, {1.5, 2})));
  EXPECT_EQ(std::sqrt(squared) / featurizer.scale(), 0.5);
  featurizer.Invert(a);
  EXPECT_THAT(a, ElementsAre(1, 2));
}

TEST(VectorFeaturizer, GivesNoFeaturesToAnInputThatWouldOverflow) {
  const auto featurizer = Must(FitUnscaled(Gaussian(9, 1, 0).view(), Metric::kEuclidean));
  std::vector<float> far = {3e38F};
  EXPECT_THAT(featurizer.Scale(far), FailsWith(StatusCode::kOutOfRange, "farther"));
}

TEST(VectorFeaturizer, CosineIgnoresLengthAtAnyScale) {
  const auto featurizer = Must(FitUnscaled(Gaussian(3, 3, 0).view(), Metric::kCosine));
  for (const float scale : {0x1p-120F, 1.0F, 0x1p120F}) {
    const std::vector<float> features = FeaturesOf(featurizer, {3 * scale, -0.0F, 4 * scale});
    EXPECT_THAT(features, ElementsAre(0.6F, 0, 0.8F));
    EXPECT_FALSE(std::signbit(features[1]));
  }
}

TEST(RowStore, KeepsOneOfEachRowAndFindsItAfterReordering) {
  std::vector<RowId> row_of = {0, 0, kNone, 0, 0};
  RowStore store = RowStore::Distinct(FromRows({{1, 2}, {1, 2}, {9, 9}, {3, 4}, {1, 2}}), row_of);
  EXPECT_THAT(row_of, ElementsAre(0, 0, kNone, 1, 0));
  EXPECT_EQ(store.size(), 2);
  EXPECT_EQ(store.Find(std::vector<float>{9, 9}), std::nullopt);

  const RowStore reordered = std::move(store).WithRowsFirst(std::vector<RowId>{1}, row_of);
  EXPECT_THAT(row_of, ElementsAre(1, 1, kNone, 0, 1));
  EXPECT_EQ(reordered.Find(std::vector<float>{3, 4}), 0);
}

}  // namespace
}  // namespace lowdim::test
