#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "core/neighbors/beam_kernels.h"
#include "core/neighbors/codes/code_choice.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/rerank.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

CodedRows Coded(MatrixView<float> rows, const CodeAxes& axes, size_t lines) {
  Codebook book(axes, lines);
  Matrix<uint16_t> codes = Must(book.Encode(rows, Parallel()));
  return {std::move(book), std::move(codes)};
}

double SlowEstimate(std::span<const CodeField> fields, const CodeQuery& query,
                    std::span<const uint16_t> code) {
  int64_t sum = -query.middle;
  for (size_t slot = 0; slot < query.weights.size(); ++slot) {
    const CodeField field = fields[slot / kLanes];
    const int value = code[field.line * kLanes + slot % kLanes] >> field.shift & field.mask;
    sum += int64_t{query.weights[slot]} * value;
  }
  float bias = 0;
  float scale = 0;
  std::memcpy(&bias, &code[kBiasLane], sizeof(bias));
  std::memcpy(&scale, &code[kScaleLane], sizeof(scale));
  return std::max(0.0, double{query.offset} + bias - double{scale} * query.unit * sum);
}

TEST(ShortCodes, FieldsNeverOverlapAndFavourWideAxes) {
  std::mt19937 engine(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<float> deviations(1 + engine() % 700);
    const double decay = (engine() % 100) / 50.0;
    for (size_t axis = 0; axis < deviations.size(); ++axis)
      deviations[axis] = round == 0 ? 0 : std::pow(1.0 + axis, -decay);
    std::vector<int> taken(kMinCodeLines + engine() % 6);
    const std::vector<CodeField> fields = AllotBits(deviations, taken.size());
    ASSERT_THAT(fields.size(),
                testing::AllOf(testing::Ge(1), testing::Le(FieldsFor(deviations.size()))));
    for (const CodeField& field : fields) {
      const int bits = field.mask << field.shift;
      ASSERT_EQ(bits & (taken.at(field.line) | ~0xFFFF), 0);
      taken[field.line] |= bits;
      EXPECT_LE(field.mask, fields[0].mask);
    }
  }
}

TEST(ShortCodes, EstimatesMatchAPlainSumAndAreNearTheTrueDistances) {
  ForEachInstructionSet([] {
    for (const size_t cols : {49, 120, 401}) {
      const Matrix<float> rows = LowRank(300, 40, cols, 1);
      const Matrix<float> queries = LowRank(3, 40, cols, 2);
      for (const CodeAxes& axes :
           {Must(PrincipalAxes(rows.view(), 0)), ColumnAxes(rows.view(), 0)}) {
        const CodedRows coded = Coded(rows.view(), axes, axes.directions.rows() > 0 ? 2 : 7);
        std::vector<RowId> chosen = {5, 299, 0, 17, 17, 101, 8};
        for (size_t q = 0; q < queries.rows(); ++q, chosen.pop_back()) {
          CodeQuery query;
          coded.book.PrepareQuery(queries[q], query);
          std::vector<float> estimates(chosen.size());
          EstimateDistances(coded.book.fields(), query, coded.codes.view(), chosen,
                            estimates.data());
          for (size_t i = 0; i < chosen.size(); ++i) {
            const double truth = SlowSquaredDistance(queries[q], rows[chosen[i]]);
            EXPECT_NEAR(estimates[i], truth, 0.01 * truth) << cols;
            EXPECT_NEAR(estimates[i],
                        SlowEstimate(coded.book.fields(), query, coded.codes[chosen[i]]),
                        1e-5 * truth);
          }
        }
        const auto from_row = DistanceComputer::For(rows.view(), &coded);
        from_row->SetQueryToRow(3);
        float estimate = 0;
        from_row->Measure(std::span(chosen).first(1), &estimate);
        EXPECT_NEAR(estimate / SlowSquaredDistance(rows[3], rows[chosen[0]]), 1, 0.01);
      }
    }
  });
}

TEST(ShortCodes, AreAsShortAsTheRowsAllow) {
  const auto bytes = [](const Matrix<float>& rows) -> size_t {
    const std::optional<CodedRows> coded = Must(EncodeIfGuiding(rows.view(), 0, Parallel(), {}));
    return coded ? coded->codes[0].size_bytes() : 0;
  };
  EXPECT_EQ(bytes(LowRank(1000, 20, 600, 1)), 128);
  EXPECT_THAT(bytes(Gaussian(1000, 600, 1)), testing::AllOf(testing::Gt(256), testing::Le(640)));
  EXPECT_EQ(bytes(Gaussian(1000, 20, 1)), 0);
  Matrix<float> wild = LowRank(1500, 8, 64, 1);
  wild[7][3] = 1e7;
  EXPECT_EQ(bytes(wild), 0);
}

// The rows have ties, a cluster finer than a step, and sometimes a wild value that sets the steps.
TEST(ShortCodes, AScanFindsWhatAnExactSearchDoes) {
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    Matrix<float> rows = LowRank(1600, 6, 50 + seed, seed);
    for (size_t row = 0; row < 40; ++row) {
      for (float& value : rows[row]) value = 1 + value / 300;
      std::ranges::copy(rows[40], rows[41 + row].begin());
    }
    rows[99][3] *= std::pow(10.0F, static_cast<float>(seed % 3));
    const CodedRows coded = Coded(rows.view(), Must(PrincipalAxes(rows.view(), 0)), 2);
    const auto estimates = DistanceComputer::For(rows.view(), &coded);
    Matrix<float> strangers = Gaussian(20, rows.cols(), seed);
    for (float& value : strangers.values().first(10 * rows.cols())) value *= 100;
    const Matrix<float> queries = Stacked(rows.view().Slice(30, 110), strangers.view());
    for (size_t q = 0; q < queries.rows(); ++q) {
      estimates->SetQuery(queries[q]);
      for (const size_t count : {1, 12, 1700}) {
        ASSERT_EQ(ScanAndRerank(*estimates, {rows.view()}, queries[q], count),
                  SearchExactly(rows.view(), queries[q], count));
      }
    }
  }
}

TEST(Rerank, ReadsMoreRowsThePoorerTheEstimatesAre) {
  Matrix<float> rows = Gaussian(300, 8, 1);
  for (size_t row = 0; row < rows.rows(); ++row) rows[row][0] = 10;  // No row is near the query.
  const Matrix<float> noise = Gaussian(300, 1, 2);
  const std::vector<float> query(8);
  const auto rerank = [&](float error) {
    std::vector<Neighbor> candidates = SearchExactly(rows.view(), query, 300);
    for (Neighbor& one : candidates) one.squared_distance += 5 + error * noise[one.row][0];
    std::sort(candidates.begin(), candidates.end());
    const Reranked reranked = Rerank(candidates, {rows.view()}, query, 10, 4);
    EXPECT_EQ(Nearest(reranked.measured, 10), SearchExactly(rows.view(), query, 10));
    return reranked.measured.size();
  };
  EXPECT_EQ(rerank(0), 10);
  EXPECT_THAT(rerank(0.3F), testing::AllOf(testing::Gt(10), testing::Lt(80)));
  EXPECT_GT(rerank(2), 80);

  std::vector<Neighbor> swamped = SearchExactly(rows.view(), query, 300);
  for (Neighbor& one : swamped) one.squared_distance += 100;
  EXPECT_TRUE(Rerank(swamped, {rows.view()}, query, 10, 4).is_blind);
}

TEST(InsertKeys, MatchesASort) {
  ForEachInstructionSet([] {
    std::mt19937 engine(1);
    for (const size_t groups : {1, 2, 5, 21}) {
      Matrix<double> keys(1, groups * kKeysPerGroup);
      std::ranges::fill(keys[0], 1e9);
      for (int round = 0; round < 150; ++round) {
        const std::vector<double> before(keys[0].begin(), keys[0].end());
        std::vector<double> offered(1 + engine() % 7);
        for (double& key : offered) key = 1 + engine() % 100'000;
        const size_t unmoved = InsertKeys(offered, keys[0]);
        std::vector<double> expected = before;
        expected.insert(expected.end(), offered.begin(), offered.end());
        std::ranges::sort(expected);
        expected.resize(before.size());
        ASSERT_THAT(keys[0], testing::ElementsAreArray(expected));
        ASSERT_TRUE(std::ranges::equal(std::span(before).first(unmoved), keys[0].first(unmoved)));
      }
    }
  });
}

}  // namespace
}  // namespace lowdim::test
