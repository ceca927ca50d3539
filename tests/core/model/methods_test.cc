// What every method owes its users.
#include <cmath>
#include <tuple>

#include "core/base/finite.h"
#include "core/base/thread_pool.h"
#include "tests/support/methods.h"

namespace lowdim::test {
namespace {

class EveryMethod : public testing::TestWithParam<NamedMethod> {
 protected:
  static StatusOr<FittedModel> Fit(MatrixView<float> rows, const Context& context = Parallel(),
                                   MemoryBudget memory = {}) {
    return FitModel(InFourClasses(InputList(rows)), {.method = GetParam().options}, context,
                    memory);
  }
};

TEST_P(EveryMethod, AnOutlierIsMoreNovelThanAnyFamiliarInput) {
  Matrix<float> rows = LowRank(330, 2, 12, 1);
  const Matrix<float> noise = Gaussian(330, 12, 2);
  for (size_t i = 0; i < rows.values().size(); ++i) rows.values()[i] += 0.05F * noise.values()[i];
  const Model model = Must(Fit(rows.view().Slice(0, 300))).model;
  std::vector<double> familiar;
  for (size_t row = 300; row < 330; ++row)
    familiar.push_back(Must(model.map().Embed(rows[row])).novelty.value_or(-1));
  EXPECT_THAT(Median(familiar), testing::AllOf(testing::Gt(0.5), testing::Lt(2)));
  std::vector<float> outlier(noise[0].begin(), noise[0].end());
  for (float& value : outlier) value *= 20;
  EXPECT_GT(Must(model.map().Embed(outlier)).novelty, std::ranges::max(familiar));
}

TEST_P(EveryMethod, GivesTheSameBitsOnAnyThreads) {
  const Matrix<float> rows = LowRank(600, 5, 50, 1);
  const ModelSpec spec{.method = GetParam().options, .neighbor_search = NeighborSearch::kHnsw};
  std::vector<MemoryFile> files;
  for (const size_t threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    files.push_back(
        Saved(Must(FitModel(InFourClasses(InputList(rows.view())), spec, Context(&pool))).model));
    EXPECT_TRUE(files.back().bytes == files[0].bytes) << threads;
  }
}

TEST_P(EveryMethod, AwkwardDataGivesFiniteAnswersOrAClearError) {
  std::vector<Matrix<float>> sets;
  for (const float scale : {1e-35F, 1e35F}) {
    for (float& value : sets.emplace_back(Gaussian(60, 5, 1)).values()) value *= scale;
  }
  sets.push_back(Gaussian(60, 5, 1, 1e6F));
  sets.push_back(LowRank(60, 1, 5, 1));
  sets.push_back(Gaussian(60, 1, 1));
  sets.push_back(Gaussian(12, 300, 1));
  sets.push_back(Stacked(Gaussian(30, 4, 1).view(), Gaussian(30, 4, 2, 1000).view()));
  sets.push_back(Stacked(Gaussian(20, 4, 1).view(), Gaussian(20, 4, 1).view()));
  sets.push_back(Gaussian(3, 4, 1));
  for (const Matrix<float>& rows : sets) {
    SCOPED_TRACE(&rows - sets.data());
    const StatusOr<FittedModel> fitted = Fit(rows.view());
    if (!fitted.ok() && rows.rows() == 3) {
      EXPECT_THAT(fitted, IsInvalid("distinct training rows, and there are 3"));
      continue;
    }
    Must(fitted.status());
    const Model model = Must(Loaded(Saved(fitted->model)));
    const Matrix<float> coordinates = EmbedAll(model, rows.view());
    EXPECT_FALSE(FindNonFinite<float>(coordinates.values()));
    EXPECT_GT(SlowSquaredDistance(coordinates[0], coordinates[1]) +
                  SlowSquaredDistance(coordinates[0], coordinates[rows.rows() - 1]),
              0);
    EXPECT_FALSE(
        FindNonFinite<float>(Must(model.map().Reconstruct(std::vector(model.map().dim(), 1e14F)))));
  }
}

// The earlier map is the method's own, mirrored. Some rows have no place in it.
TEST_P(EveryMethod, ARefitFollowsTheEarlierMap) {
  const Matrix<float> rows = LowRank(120, 3, 8, 1);
  const Model first = Must(Fit(rows.view(), {})).model;
  EarlierMap earlier{.coordinates = EmbedAll(first, rows.view())};
  for (size_t row = 0; row < rows.rows(); ++row)
    earlier.coordinates[row][0] *= row % 10 == 9 ? NAN : -1;
  const Model turned =
      Must(Loaded(Saved(Must(FitModel(InFourClasses(InputList(rows.view())),
                                      {.method = GetParam().options}, {}, {}, earlier))
                            .model)));
  const Matrix<float> fresh = LowRank(5, 3, 8, 2);
  for (const std::span<const float> input : {rows[3], fresh[0]}) {
    const std::vector<float> before = Must(first.map().Embed(input)).coordinates;
    const std::vector<float> after = Must(turned.map().Embed(input)).coordinates;
    EXPECT_THAT(after, testing::Pointwise(testing::FloatNear(1e-4F), {-before[0], before[1]}));
    EXPECT_THAT(
        Must(turned.map().Reconstruct(after)),
        testing::Pointwise(testing::FloatNear(1e-2F), Must(first.map().Reconstruct(before))));
  }
}

TEST_P(EveryMethod, OneThreadGivesTheSameMapEachTime) {
  const Matrix<float> rows = LowRank(100, 3, 8, 1);
  EXPECT_TRUE(Saved(Must(Fit(rows.view(), {})).model).bytes ==
              Saved(Must(Fit(rows.view(), {})).model).bytes);
}

TEST_P(EveryMethod, StopsWheneverItIsToldToAndKeepsToItsMemory) {
  const Matrix<float> rows = LowRank(100, 3, 8, 1);
  size_t checks = 0;
  size_t stop_at = SIZE_MAX;
  const Context context(nullptr, [&] {
    return ++checks > stop_at ? Error(StatusCode::kCancelled, "stop") : OkStatus();
  });
  Must(Fit(rows.view(), context));
  for (const size_t all = checks; const double share : {0.0, 0.2, 0.5, 0.8, 0.95}) {
    checks = 0;
    stop_at = static_cast<size_t>(share * all);
    EXPECT_EQ(Fit(rows.view(), context).status().code(), StatusCode::kCancelled) << share;
  }
  EXPECT_EQ(Fit(rows.view(), {}, MemoryBudget(4000)).status().code(),
            StatusCode::kResourceExhausted);
}

INSTANTIATE_TEST_SUITE_P(Methods, EveryMethod, testing::ValuesIn(QuickMethods()),
                         [](const auto& info) { return info.param.name; });

TEST(LinearMethods, SparseRowsGiveTheMapOfTheirDenseForm) {
  Matrix<float> rows = LowRank(120, 5, 20, 1);
  for (float& value : rows.values()) value = std::max(0.0F, value);
  const InputList sparse = Sparse(rows.view());
  for (const MethodOptions& method :
       std::vector<MethodOptions>{v1::PcaOptions(), v1::LdaOptions(), v1::SmoothedPcaOptions()}) {
    const Model of_dense =
        Must(FitModel(InFourClasses(InputList(rows.view())), {.method = method}, {})).model;
    const Model of_sparse =
        Must(FitModel(InFourClasses(Sparse(rows.view())), {.method = method}, {})).model;
    const Embedding expected = Must(of_dense.map().Embed(rows[7]));
    const Embedding found = Must(of_sparse.map().Embed(sparse[7]));
    EXPECT_THAT(found.coordinates,
                testing::Pointwise(testing::FloatNear(1e-4F), expected.coordinates));
    EXPECT_NEAR(found.novelty.value_or(0), expected.novelty.value_or(1), 1e-4);
  }
}

TEST(Pca, RebuildsRowsOfItsRankAndSaysWhenThereIsNoMore) {
  const Matrix<float> rows = FromRows({{0, 0, 5}, {3, 4, 5}, {6, 8, 5}, {6, 8, 5}});
  const FittedModel fitted = MustFit(rows.view(), {.method = v1::PcaOptions()});
  const Map& map = fitted.model.map();
  EXPECT_THAT(Must(map.Embed(rows[0])).coordinates,
              testing::ElementsAre(testing::FloatEq(-6.25F), 0));
  EXPECT_THAT(Must(map.Reconstruct(std::vector{-1.25F, 0.F})),
              testing::Pointwise(testing::FloatEq(), {3.F, 4.F, 5.F}));
  EXPECT_THAT(fitted.report.warnings, Warns("only 1 of the 2"));
}

TEST(Lda, NamesClassesThatNoLinearMapCanPart) {
  Records records = InFourClasses(InputList(
      FromRows({{1, 0}, {0, 1}, {5, 5}, {9, 1}, {-1, 0}, {0, -1}, {6, 5}, {9, 2}}).view()));
  const FittedModel fitted = Must(FitModel(std::move(records), {.method = v1::LdaOptions()}, {}));
  EXPECT_THAT(fitted.report.warnings, Warns(R"("a" and "b" have the same mean)"));
  EXPECT_EQ(MustFit(Gaussian(20, 3, 1).view(), {.method = v1::LdaOptions()}).model.map().dim(), 1);
}

TEST(Lda, NamesAColumnThatDrownsTheRest) {
  Matrix<float> rows = Gaussian(60, 4, 1);
  EXPECT_THAT(MustFit(rows.view(), {.method = v1::LdaOptions()}).report.warnings,
              testing::ElementsAre(testing::HasSubstr("better than guessing")));
  rows[17][2] = 1e9F;
  EXPECT_THAT(MustFit(rows.view(), {.method = v1::LdaOptions()}).report.warnings,
              Warns("Feature 3 of 4 varies"));
}

TEST(Lda, NamesLabelsThatOnlyLookAlike) {
  for (const std::string label : {"Even", "ｅｖｅｎ", "even."}) {
    Records records = Numbered(Gaussian(30, 4, 1).view());
    records.documents[8].label = label;
    EXPECT_THAT(
        Must(FitModel(std::move(records), {.method = v1::LdaOptions()}, {})).report.warnings,
        Warns("count as two classes"));
  }
}

TEST(Lda, NamesAClassThatItsSampleMissed) {
  Records records = Numbered(Gaussian(1000, 4, 1).view());
  records.documents[500].label = "rare";
  const FittedModel fitted =
      Must(FitModel(std::move(records), {.method = v1::LdaOptions(), .max_training_rows = 20}, {}));
  EXPECT_THAT(fitted.report.warnings, Warns(R"(1 in all, such as "rare")"));
}

TEST(SmoothedPca, SaysWhenSmoothingLeavesFewerDirections) {
  const Matrix<float> rows = FromRows({{0, 0, 1}, {1, 0, 0}, {5, 7, 0}});
  EXPECT_THAT(MustFit(rows.view(), {.method = v1::SmoothedPcaOptions()}).report.warnings,
              Warns("only 1 of the 2"));
}

TEST(HessianLle, RecoversASwissRollWithAHole) {
  const Manifold roll = SwissRoll(2500, 1);
  const std::vector<double> heights = Column(roll.points.view(), 1);
  const auto [first, last] = std::ranges::minmax(roll.position);
  const double tallest = std::ranges::max(heights);
  std::vector<RowId> kept;
  std::array<std::vector<double>, 2> truth;
  for (RowId row = 0; row < 2500; ++row) {
    const bool is_halfway = std::abs((roll.position[row] - first) / (last - first) - 0.5) < 0.17;
    if (is_halfway && std::abs(heights[row] / tallest - 0.5) < 0.17) continue;
    kept.push_back(row);
    // The length along a spiral grows about as the square of its radius.
    truth[0].push_back(std::pow(roll.points[row][0], 2) + std::pow(roll.points[row][2], 2));
    truth[1].push_back(heights[row]);
  }
  const Matrix<float> rows = GatherRows<float>(roll.points.view(), kept);
  const FittedModel fitted =
      MustFit(rows.view(), {.method = Options<v1::LleOptions>("variant: LLE_VARIANT_HESSIAN")});
  const Matrix<float> map = EmbedAll(fitted.model, rows.view());
  for (const std::vector<double>& axis : truth) {
    EXPECT_GT(std::hypot(Correlation(axis, Column(map.view(), 0)),
                         Correlation(axis, Column(map.view(), 1))),
              0.999);
  }
  EXPECT_TRUE(LleOf(fitted).eigen().converged());
}

}  // namespace
}  // namespace lowdim::test
