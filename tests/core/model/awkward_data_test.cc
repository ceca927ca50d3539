// Data on which LLE and HNSW are known to go wrong.
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "core/base/finite.h"
#include "tests/support/models.h"

namespace lowdim::test {
namespace {

using testing::ElementsAre;
using testing::Not;

Matrix<float> Repeated(MatrixView<float> rows, size_t copies) {
  std::vector<RowId> order(rows.rows() * copies);
  for (size_t i = 0; i < order.size(); ++i) order[i] = i % rows.rows();
  return GatherRows(rows, order);
}

double Trustworthiness(MatrixView<float> inputs, MatrixView<float> map) {
  std::vector<RowId> all(inputs.rows());
  std::iota(all.begin(), all.end(), 0);
  return Must(MeasureNeighborhoods({inputs, all}, map, 10, Parallel())).trustworthiness;
}

TEST(Duplicates, ShareCoordinatesAndKeepTheirOwnIdsAndLabels) {
  const Matrix<float> distinct = SCurve(30, 1).points;
  Records records = Numbered(Repeated(distinct.view(), 10).view());
  for (Document& document : records.documents) document.label = "label " + document.id;
  const FittedModel fitted = Must(FitModel(std::move(records), Lle(4), Parallel()));
  EXPECT_EQ(fitted.report.duplicate_rows, 270);
  EXPECT_EQ(fitted.report.training_rows, 30);
  const Matrix<float> without_copies =
      EmbedAll(MustFit(distinct.view(), Lle(4)).model, distinct.view());
  EXPECT_LT(SlowSquaredDistance(EmbedAll(fitted.model, distinct.view()).values(),
                                without_copies.values()),
            1e-8);
  const std::vector<Hit> hits = Must(fitted.model.Search(distinct[7], 10, SearchMode::kEmbedding));
  EXPECT_THAT(IdsOf(hits),
              ElementsAre("127", "157", "187", "217", "247", "277", "37", "67", "7", "97"));
  for (const Hit& hit : hits) {
    EXPECT_EQ(hit.distance, 0);
    EXPECT_EQ(hit.document->label, "label " + hit.document->id);
  }
}

TEST(Duplicates, AloneAreRefused) {
  EXPECT_THAT(FitModel(Numbered(Repeated(Gaussian(1, 3, 1).view(), 300).view()), {}, {}),
              IsInvalid("too few distinct rows: the data has 1"));
}

TEST(Duplicates, DoNotTrapHnsw) {
  const Matrix<float> five = Gaussian(5, 8, 1);
  const FittedModel fitted =
      MustFit(Repeated(five.view(), 100).view(), {.neighbor_search = NeighborSearch::kHnsw});
  const Matrix<float> query = Gaussian(1, 8, 2);
  const std::vector<Hit> hits = Must(fitted.model.Search(query[0], 500, SearchMode::kInput));
  ASSERT_EQ(hits.size(), 500);
  const std::vector<RowId> truth = SlowRanking(five.view(), query[0]);
  for (size_t i = 0; i < 500; ++i) EXPECT_EQ(std::stoi(hits[i].document->id) % 5, truth[i / 100]);
}

TEST(Outlier, IsFoundExactlyInASmallSetAndByHashInAGraph) {
  const Matrix<float> rows = Stacked(Gaussian(100, 50, 1).view(), Gaussian(1, 50, 2, 1e4).view());
  for (const NeighborSearch search : {DefaultNeighborSearch(rows.view()), NeighborSearch::kHnsw}) {
    const FittedModel fitted = MustFit(rows.view(), {.neighbor_search = search});
    EXPECT_THAT(IdsOf(Must(fitted.model.Search(rows[100], 1, SearchMode::kInput))),
                ElementsAre("100"));
    EXPECT_GT(LleOf(fitted).neighbor_recall(), 0.99);
    if (search == NeighborSearch::kHnsw) continue;
    EXPECT_THAT(IdsOf(Must(fitted.model.Search(Gaussian(1, 50, 3, 1e4)[0], 1, SearchMode::kInput))),
                ElementsAre("100"));
  }
}

TEST(Pieces, KeepTheirInnerStructureAndDoNotOverlap) {
  for (const size_t second_size : {400, 30}) {
    const Matrix<float> first = Gaussian(400, 2, 1);
    const Matrix<float> second = Gaussian(second_size, 2, 2, 100);
    const FittedModel fitted = MustFit(Stacked(first.view(), second.view()).view(), Lle(10));
    EXPECT_EQ(LleOf(fitted).pieces(), 2);
    EXPECT_THAT(fitted.report.warnings, Warns("2 separate pieces"));
    const Matrix<float> a = EmbedAll(fitted.model, first.view());
    const Matrix<float> b = EmbedAll(fitted.model, second.view());
    EXPECT_GT(Trustworthiness(first.view(), a.view()), 0.97);
    EXPECT_GT(Trustworthiness(second.view(), b.view()), 0.97);

    const auto [a_low, a_high] = std::ranges::minmax(Column(a.view(), 0));
    const auto [b_low, b_high] = std::ranges::minmax(Column(b.view(), 0));
    EXPECT_TRUE(a_high < b_low || b_high < a_low);
    EXPECT_GT(std::min(a_high - a_low, b_high - b_low), 0.5);  // Neither is a speck.
  }
}

TEST(Pieces, KeepTheirDetailBesideAVeryDistantOne) {
  const ModelSpec as_they_are{.features = {.scaling = ColumnScaling::kNone}, .may_adapt = false};
  const Matrix<float> blob = Gaussian(150, 3, 1);
  const Matrix<float> near = Stacked(blob.view(), Gaussian(150, 3, 2, 100).view());
  const Matrix<float> alone = EmbedAll(MustFit(blob.view(), as_they_are).model, blob.view());
  const FittedModel fitted =
      MustFit(Stacked(near.view(), Gaussian(150, 3, 3, 1e9).view()).view(), as_they_are);
  const Matrix<float> together = EmbedAll(fitted.model, blob.view());
  for (size_t axis = 0; axis < 2; ++axis) {
    EXPECT_GT(std::abs(Correlation(Column(together.view(), axis), Column(alone.view(), axis))),
              0.9999);
  }
}

TEST(Pieces, DoNotOverlapUnderTheCosineEither) {
  const Matrix<float> centers = Gaussian(20, 30, 1);
  Matrix<float> rows = Gaussian(1000, 30, 2);
  for (size_t i = 0; i < rows.values().size(); ++i)
    rows.values()[i] += 20 * centers.values()[i % 600];
  const FittedModel fitted =
      MustFit(rows.view().Slice(0, 800), {.features = {.metric = Metric::kCosine}});
  ASSERT_EQ(LleOf(fitted).pieces(), 20);
  for (size_t row = 800; row < 1000; ++row) {
    for (const std::string& id :
         IdsOf(Must(fitted.model.Search(rows[row], 40, SearchMode::kEmbedding)))) {
      ASSERT_EQ(std::stoi(id) % 20, row % 20);
    }
  }
}

TEST(Duplicates, AreNotMadeByCentringAndIncludeMultiplesUnderCosine) {
  Matrix<float> fine = Gaussian(100, 1, 1);
  for (float& value : fine.values()) value /= 1000;
  Matrix<float> far(150, 1);
  std::iota(far.values().begin(), far.values().end(), 1e5F);
  EXPECT_EQ(MustFit(Stacked(far.view(), fine.view()).view()).report.duplicate_rows, 0);

  Matrix<float> multiples = Repeated(Gaussian(1, 20, 1).view(), 300);
  for (size_t row = 0; row < 300; ++row) {
    for (float& value : multiples[row]) value *= static_cast<float>(row + 1);
  }
  EXPECT_THAT(FitModel(Numbered(multiples.view()), {.features = {.metric = Metric::kCosine}}, {}),
              IsInvalid("too few distinct rows"));
}

TEST(ClosedGroups, AreTiedTogetherSoThatNoSecondNullVectorIsLeft) {
  // Mirror images, so that the point midway takes neighbours from both.
  const Matrix<float> left = Gaussian(200, 3, 1, -50);
  Matrix<float> right(left.view());
  for (size_t row = 0; row < right.rows(); ++row) right[row][0] *= -1;
  const Matrix<float> rows =
      Stacked(Stacked(left.view(), right.view()).view(), FromRows({{0, 0, 0}}).view());
  const FittedModel fitted = MustFit(rows.view(), Lle(10));
  EXPECT_EQ(LleOf(fitted).pieces(), 1);
  EXPECT_EQ(LleOf(fitted).closed_groups(), 2);
  EXPECT_GT(LleOf(fitted).added_edges(), 0);
  EXPECT_GT(LleOf(fitted).eigen().eigenvalues()[0],
            1e-18);  // A null vector would give about 1e-32.
  EXPECT_THAT(fitted.report.warnings, Warns("among themselves"));
}

TEST(TrainingRows, GetTheirStoredCoordinatesAndNearbyInputsAlmostThose) {
  const Manifold sheet = SwissRoll(600, 1);
  const FittedModel fitted = MustFit(sheet.points.view());
  for (size_t row = 0; row < 600; row += 7) {
    const Hit hit = Must(fitted.model.Search(sheet.points[row], 1, SearchMode::kEmbedding)).at(0);
    EXPECT_EQ(hit.document->id, std::to_string(row));
    EXPECT_EQ(hit.distance, 0);
    std::vector<float> nearby(sheet.points[row].begin(), sheet.points[row].end());
    nearby[1] += 1e-3F;
    const Hit near = Must(fitted.model.Search(nearby, 1, SearchMode::kEmbedding)).at(0);
    EXPECT_THAT(near.distance, testing::AllOf(testing::Gt(0), testing::Lt(0.1)));
  }
}

TEST(TinySets, NameTheFieldAndItsRangeAndTheDefaultShrinks) {
  const Matrix<float> three = Gaussian(3, 4, 1);
  EXPECT_THAT(
      FitModel(Numbered(three.view()), Lle(3), {}),
      IsInvalid("spec.lle.neighbors is 3; with 3 distinct training rows it must be from 1 to 2"));
  EXPECT_THAT(FitModel(Numbered(three.view()), Lle(2, 3), {}), IsInvalid("spec.dim is 3; with 3"));
  EXPECT_EQ(MustFit(three.view()).report.spec.method.As<v1::LleOptions>().neighbors(), 2);
}

TEST(ExtremeValues, GiveTheMapOfTheSameValuesCentredAndRescaledByHand) {
  const Manifold sheet = SCurve(520, 1);
  for (const auto& [scale, offset] :
       {std::pair{1e-20, 0.0}, {1e18, 0.0}, {1e37, 0.0}, {1.0, 1e5}}) {
    Matrix<float> extreme(520, 5);  // The last two columns are constant, and k > D.
    Matrix<float> by_hand(520, 3);
    for (size_t row = 0; row < 520; ++row) {
      std::ranges::fill(extreme[row], static_cast<float>(7 * scale + offset));
      for (size_t col = 0; col < 3; ++col) {
        extreme[row][col] = static_cast<float>(sheet.points[row][col] * scale + offset);
        by_hand[row][col] = static_cast<float>((extreme[row][col] - offset) / scale);
      }
    }
    const Matrix<float> actual =
        EmbedAll(MustFit(extreme.view().Slice(0, 500)).model, extreme.view());
    const Matrix<float> expected =
        EmbedAll(MustFit(by_hand.view().Slice(0, 500)).model, by_hand.view());
    for (size_t i = 0; i < actual.values().size(); ++i) {
      ASSERT_NEAR(actual.values()[i], expected.values()[i], 1e-3) << scale << " " << offset;
    }
  }
}

TEST(InfiniteValues, AreRefusedWithTheirRowAndColumn) {
  Matrix<float> rows = Gaussian(20, 4, 1);
  rows[13][2] = std::numeric_limits<float>::infinity();
  EXPECT_THAT(FitModel(Numbered(rows.view()), {}, {}), IsInvalid("records[13].vector[2]"));
}

TEST(ZeroVectors, UnderCosineStayOutOfTheMapAndHaveNoAnswer) {
  Matrix<float> rows = Gaussian(50, 4, 1);
  std::ranges::fill(rows[8], 0);
  const FittedModel fitted = MustFit(rows.view(), {.features = {.metric = Metric::kCosine}});
  EXPECT_EQ(fitted.report.unplaced_rows, 1);
  EXPECT_THAT(fitted.report.warnings, Warns("ID \"8\""));
  EXPECT_THAT(fitted.model.map().Embed(rows[8]),
              FailsWith(StatusCode::kFailedPrecondition, "zero vector"));
  const std::vector<std::string> all =
      IdsOf(Must(fitted.model.Search(rows[0], 100, SearchMode::kEmbedding)));
  EXPECT_EQ(all.size(), 49);
  EXPECT_THAT(all, Not(testing::Contains("8")));
}

TEST(FoldedMaps, AreReported) {
  const Manifold roll = SwissRoll(1500, 1);
  EXPECT_THAT(MustFit(roll.points.view(), Lle(5)).report.warnings, Warns("folded"));
  EXPECT_THAT(MustFit(roll.points.view(), Lle(50)).report.warnings, Warns("folded"));
  const FittedModel good = MustFit(roll.points.view(), Lle(12));
  EXPECT_GT(good.report.quality.trustworthiness, 0.99);
  EXPECT_THAT(good.report.warnings, testing::IsEmpty());
}

// Coarse values bring ties, copies, zero vectors, pieces and closed groups all at once.
TEST(AnySmallInput, GivesFiniteAnswersOrAClearRefusal) {
  size_t fitted_sets = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 engine(seed);
    Matrix<float> rows =
        Gaussian(3 + engine() % (seed % 10 == 0 ? 700 : 40), 1 + engine() % 6, seed);
    for (float& value : rows.values()) value = std::round(value * static_cast<float>(1 + seed % 4));
    ModelSpec spec = Lle(1 + engine() % 6, 1 + engine() % 5);
    spec.features.metric = static_cast<Metric>(engine() % 2);
    spec.neighbor_search = static_cast<NeighborSearch>(engine() % 2);
    const StatusOr<FittedModel> fitted = FitModel(Numbered(rows.view()), spec, Parallel());
    if (!fitted.ok()) {
      EXPECT_THAT(fitted, IsInvalid("distinct")) << seed;
      continue;
    }
    ++fitted_sets;
    const Matrix<float> y = EmbedAll(fitted->model, Gaussian(5, rows.cols(), seed + 1).view());
    EXPECT_EQ(FindNonFinite(y.values()), std::nullopt) << seed;
    EXPECT_EQ(FindNonFinite<float>(Must(fitted->model.map().Reconstruct(y[0]))), std::nullopt)
        << seed;
  }
  EXPECT_GT(fitted_sets, 100);
}

}  // namespace
}  // namespace lowdim::test
