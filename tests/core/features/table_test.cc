#include <Eigen/QR>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/eigen/dense.h"
#include "core/features/gap_filler.h"
#include "core/features/table/row.h"
#include "tests/support/models.h"

namespace lowdim::test {
namespace {

struct Animal {
  double mass;
  std::string color;
};

std::string RowOf(const Animal& animal) {
  std::string row;
  AppendNumberCell(animal.mass, row);
  AppendWordCell(animal.color, row);
  return row;
}

Records TableOf(const std::vector<Animal>& animals) {
  InputList rows(InputKind::kTable);
  for (const Animal& animal : animals) rows.Add(Input(RowOf(animal)));
  Records records = Numbered(std::move(rows));
  records.columns = std::make_shared<Columns>(
      Columns{{"mass", "tag", "color"},
              {ColumnType::kNumbers, ColumnType::kNames, ColumnType::kCategories}});
  return records;
}

// Masses are 0 to 59. The heavy half are brown, and the others red or white.
std::vector<Animal> Herd() {
  std::vector<Animal> herd;
  herd.reserve(60);
  for (int i = 0; i < 60; ++i)
    herd.push_back({1.0 * i, i >= 30 ? "brown" : i % 2 ? "red" : "white"});
  return herd;
}

std::vector<float> CodingOf(const Model& model, const Animal& animal) {
  Features features;
  Must(model.map().parts().extractor.Apply(Input(RowOf(animal)), features));
  model.map().parts().extractor.featurizer->Invert(features.dense);
  return features.dense;
}

auto AreNear(const std::vector<float>& values, double slack = 1e-4) {
  return testing::Pointwise(testing::FloatNear(slack), values);
}

TEST(TableRow, CellsComeBackAsTheyWentInAndEveryCutIsNoticed) {
  std::string row;
  for (const double number : {0.5, 0.1, double{NAN}}) AppendNumberCell(number, row);
  AppendWordCell("é", row);
  EXPECT_EQ(ReadCells(row), (std::vector<Cell>{0.5, 0.1, {}, "é"}));
  for (size_t size = 1; size < row.size(); ++size) {
    const bool is_between_cells = size == 5 || size == 14 || size == 15;
    EXPECT_EQ(ReadCells(row.substr(0, size)).has_value(), is_between_cells) << size;
  }
}

TEST(Table, DistancesAreOfStandardisedNumbersAndOfIndicators) {
  const std::vector<Animal> herd = Herd();
  const Model model = Must(Loaded(Saved(Must(FitModel(TableOf(herd), {}, Parallel())).model)));
  EXPECT_THAT(model.map().parts().extractor.featurizer->names(),
              testing::ElementsAre("mass", "color=brown", "color=red", "color=white"));
  const double variance = (60 * 60 - 1) / 12.0;
  for (const Animal& query : {Animal{7.5, "red"}, Animal{70, "RED."}, Animal{20, "unseen"}}) {
    for (const Hit& hit : Must(model.Search(Input(RowOf(query)), 60))) {
      const Animal& other = herd[std::stoi(hit.document->id)];
      const double of_color = query.color == "unseen" ? 1 : other.color == "red" ? 0 : 2;
      EXPECT_NEAR(hit.distance,
                  std::sqrt(std::pow(query.mass - other.mass, 2) / variance + of_color), 1e-4);
    }
  }
}

TEST(Table, ANewGapIsFilledFromTheOtherColumns) {
  const Model model = Must(FitModel(TableOf(Herd()), {}, Parallel())).model;
  EXPECT_THAT(CodingOf(model, {NAN, "brown"}), AreNear({44.5, 1, 0, 0}, 1));
  EXPECT_THAT(CodingOf(model, {NAN, "red"}), AreNear({15, 0, 1, 0}, 1));
  EXPECT_GT(CodingOf(model, {55, ""})[1], 0.9);
  EXPECT_THAT(model.map().Embed(Input(RowOf({NAN, ""}))),
              FailsWith(StatusCode::kFailedPrecondition, "only gaps"));
  EXPECT_THAT(model.map().Embed(Input(RowOf({1, "red"}) + RowOf({1, "red"}))), IsInvalid("cells"));
}

TEST(Table, CommonGapsGetAnIndicator) {
  std::vector<Animal> herd = Herd();
  for (size_t i = 0; i < 6; ++i) {
    herd[10 * i].mass = NAN;
    herd[10 * i + 1].color = "";
  }
  const FittedModel fitted = Must(FitModel(TableOf(herd), {}, Parallel()));
  EXPECT_THAT(fitted.model.map().parts().extractor.featurizer->coded_names(),
              testing::ElementsAre("mass", "mass is missing", "color=brown", "color=white",
                                   "color=red", "color is missing"));
  EXPECT_THAT(CodingOf(fitted.model, {3, ""}), AreNear({3, 0, 0, 0}));
  const float filled = CodingOf(fitted.model, {NAN, "red"})[0];
  const auto nearest = [&](double mass) {
    return Must(fitted.model.Search(Input(RowOf({mass, "white"})), 1))[0].document->id;
  };
  EXPECT_EQ(std::stoi(nearest(NAN)) % 10, 0);
  EXPECT_NE(std::stoi(nearest(filled)) % 10, 0);
  EXPECT_EQ(fitted.report.summaries[0].gaps, 6);
}

TEST(GapFiller, AgreesWithLeastSquaresForAnyPatternOfGaps) {
  constexpr size_t kRows = 4000;
  Matrix<float> rows = Gaussian(kRows, 5, 3);
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t col = 1; col < 5; ++col) rows[row][col] += 0.6F * rows[row][col - 1] + col;
  }
  const GapFiller filler = GapFiller::Fit(rows.view());
  const Eigen::MatrixXd all = Eigen::Map<RowMajorFloats>(rows.data(), kRows, 5).cast<double>();
  for (unsigned pattern = 1; pattern < 31; ++pattern) {
    std::vector<float> filled(rows[pattern].begin(), rows[pattern].end());
    std::vector<int> known;
    for (int col = 0; col < 5; ++col)
      (pattern >> col & 1) != 0 ? void(filled[col] = NAN) : known.push_back(col);
    Must(filler.Fill(filled));
    Eigen::MatrixXd design = Eigen::MatrixXd::Ones(kRows, known.size() + 1);
    design.leftCols(known.size()) = all(Eigen::all, known);
    const Eigen::RowVectorXd expected = design.row(pattern) * design.householderQr().solve(all);
    for (int col = 0; col < 5; ++col) EXPECT_NEAR(filled[col], expected[col], 0.04) << pattern;
  }
}

TEST(Gaps, OfAnyShareAndInAnyPrecisionLeaveAFiniteMap) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed, RandomStream::kTuningSample);
    const Matrix<float> rows = Gaussian(40, seed % 2 == 0 ? 3 : 150, seed);
    InputList inputs;
    for (size_t row = 0; row < rows.rows(); ++row) {
      std::vector<double> values(rows[row].begin(), rows[row].end());
      for (double& value : values)
        value = random.Bits() % 16 < seed ? NAN : value + 1e9 * (seed % 3);
      values[1] = NAN;
      inputs.Add(Input::OfDoubles(values));
    }
    const Records queries = Numbered(std::move(inputs));
    std::vector<RowId> all(queries.size());
    std::iota(all.begin(), all.end(), 0);
    const FittedModel fitted = Must(FitModel(queries.Subset(all), {}, Parallel()));
    const Model model = Must(Loaded(Saved(fitted.model)));
    size_t unplaced = 0;
    for (size_t row = 0; row < queries.size(); ++row) {
      const StatusOr<Embedding> placed = model.map().Embed(queries.inputs[row]);
      unplaced += placed.ok() ? 0 : 1;
      if (!placed.ok()) continue;
      const auto stored = model.corpus().Find(std::to_string(row));
      EXPECT_THAT(stored ? stored->coordinates() : std::span<const float>(),
                  testing::ElementsAreArray(placed->coordinates));
    }
    EXPECT_EQ(unplaced, fitted.report.unplaced_rows);
  }
}

TEST(Counts, DistancesAreBetweenLogarithmsOfSharesWithAllComponentsOrNone) {
  Matrix<float> counts = Gaussian(41, 6, 5);
  std::vector<double> totals;
  for (size_t row = 0; row < counts.rows(); ++row) {
    for (float& count : counts[row]) count = std::floor(std::exp(count + 1 + row % 3));
    totals.push_back(std::accumulate(counts[row].begin(), counts[row].end(), 0.0));
  }
  std::vector<double> sorted = totals;
  std::ranges::sort(sorted);
  const auto logarithm = [&](size_t row, size_t col) {
    return std::log1p(counts[row][col] * sorted[20] / totals[row]);
  };
  for (const size_t components : {0, 6}) {
    for (const bool is_sparse : {false, true}) {
      const auto inputs = [&] {
        return is_sparse ? Sparse(counts.view()) : InputList(counts.view());
      };
      const ModelSpec spec{.features = {.counts = true, .count_components = components}};
      const Model model = Must(Loaded(Saved(Must(FitModel(Numbered(inputs()), spec, {})).model)));
      EXPECT_EQ(model.map().rules()->traits.is_sparse, components == 0);
      for (const Hit& hit : Must(model.Search(inputs()[3], 41))) {
        double squares = 0;
        for (size_t col = 0; col < 6; ++col)
          squares += std::pow(logarithm(3, col) - logarithm(std::stoi(hit.document->id), col), 2);
        EXPECT_NEAR(hit.distance, std::sqrt(squares), 2e-3);
      }
    }
  }
  counts[7][2] = -1;
  EXPECT_THAT(FitModel(Numbered(counts.view()), {.features = {.counts = true}}, {}),
              IsInvalid("records[7].vector (ID \"7\"): value 2 is -1"));
}

}  // namespace
}  // namespace lowdim::test
