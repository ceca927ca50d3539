#include <thread>

#include "core/base/components.h"
#include "core/base/kernels.h"
#include "core/base/thread_pool.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/distance_sample.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/hnsw_index.h"
#include "core/neighbors/panel_scan.h"
#include "tests/support/memory_file.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

std::vector<RowId> Slice(const std::vector<RowId>& rows, ptrdiff_t begin, ptrdiff_t end) {
  return {rows.begin() + begin, rows.begin() + end};
}

double QueryRecall(const NeighborIndex& index, MatrixView<float> queries, size_t k,
                   Effort effort = {}) {
  double sum = 0;
  for (size_t q = 0; q < queries.rows(); ++q) {
    sum += Recall(index.Search(queries[q], k, effort), SearchExactly(index.rows(), queries[q], k));
  }
  return sum / static_cast<double>(queries.rows());
}

TEST(ExactSearch, AllThreeFormsMatchASort) {
  for (const size_t cols : {2, 10, 70}) {
    const Matrix<float> rows = Gaussian(301, cols, cols);
    const PanelScan scan(rows.view());
    const auto index = Must(NeighborIndex::Build(rows.view(), NeighborSearch::kExact, 0, {}));
    const Matrix<Neighbor> graph = Must(index->Graph(7, Parallel()));
    for (size_t row = 0; row < rows.rows(); row += 10) {
      const std::vector<RowId> truth = SlowRanking(rows.view(), rows[row]);
      EXPECT_EQ(RowsOf(index->Search(rows[row], 7), 99), Slice(truth, 0, 7));
      EXPECT_EQ(RowsOf(scan.Search(rows[row], 7), 99), Slice(truth, 0, 7));
      EXPECT_EQ(RowsOf(graph[row], 99), Slice(truth, 1, 8));
    }
    EXPECT_EQ(scan.Search(rows[0], 1000).size(), 301);
  }
}

TEST(ExactSearch, KeepsTiesAndHonoursAMask) {
  const Matrix<float> rows = FromRows({{0, 3}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}, {2, 0}});
  const std::vector<float> origin = {0, 0};
  EXPECT_THAT(RowsOf(SearchExactly(rows.view(), origin, 1), 99), testing::ElementsAre(1, 2, 3, 4));
  Bitset allowed(6);
  allowed.Set(0);
  allowed.Set(5);
  EXPECT_THAT(RowsOf(PanelScan(rows.view()).Search(origin, 1, Ties::kKeep, &allowed), 99),
              testing::ElementsAre(5));
}

TEST(Recall, CountsRowsAsNearAsTheLastTrueOne) {
  const std::vector<Neighbor> truth = {{1, 0}, {2, 1}, {3, 2}, {4, 3}};
  EXPECT_EQ(Recall(std::vector<Neighbor>{{1, 0}, {4, 7}, {5, 8}, {6, 9}}, truth), 0.5);
}

TEST(Hnsw, MatchesExactSearchOnFloatsAndOnCodes) {
  for (const size_t cols : {20, 96}) {
    const Matrix<float> rows = LowRank(3000, 8, cols, 1);
    const auto index = Must(HnswIndex::Build(rows.view(), 0, Parallel()));
    EXPECT_EQ(index->searches_on_codes(), cols == 96);
    EXPECT_GT(QueryRecall(*index, LowRank(100, 8, cols, 2).view(), 12), 0.99);

    const Matrix<Neighbor> graph = Must(index->Graph(12, Parallel()));
    EXPECT_GT(Must(DistanceSample::ForReport(rows.view(), 0).RecallOf(graph.view(), Parallel())),
              0.99);
    for (const Neighbor& neighbor : graph[5]) {
      const double expected = SlowSquaredDistance(rows[5], rows[neighbor.row]);
      EXPECT_GT(expected, 0);
      EXPECT_NEAR(neighbor.squared_distance, expected, 1e-5 * expected);
    }
  }
}

TEST(DistanceSample, KeptDistancesAreThoseMeasuredAfresh) {
  Matrix<float> rows(40, 8);
  for (size_t i = 0; i < rows.values().size(); ++i) rows.values()[i] = std::sin(1.0F * i * i);
  const std::vector<RowId> chosen = {3, 17, 39};
  DistanceSample sample(rows.view(), chosen);
  const auto table = [&] {
    std::vector<std::vector<float>> all(chosen.size());
    Must(sample.ForEach({}, [&](size_t i, auto row) { all[i].assign(row.begin(), row.end()); }));
    return all;
  };
  const auto fresh = table();
  const auto index = Must(NeighborIndex::Build(rows.view(), NeighborSearch::kExact, 0, {}));
  EXPECT_EQ(Must(sample.RecallOf(Must(index->Graph(4, {})).view(), {})), 1);
  EXPECT_EQ(table(), fresh);
}

TEST(Hnsw, SampledRecallSeesAPoorGraph) {
  const Matrix<float> rows = Gaussian(500, 4, 1);
  const auto index = Must(NeighborIndex::Build(rows.view(), NeighborSearch::kExact, 0, {}));
  const Matrix<Neighbor> wide = Must(index->Graph(6, {}));
  Matrix<Neighbor> shifted(500, 4);  // The third to the sixth, in place of the first four.
  for (size_t row = 0; row < 500; ++row)
    std::ranges::copy(wide[row].subspan(2), shifted[row].begin());
  EXPECT_EQ(Must(DistanceSample::ForReport(rows.view(), 0).RecallOf(shifted.view(), {})), 0.5);
}

TEST(Hnsw, FindsNeighborsBesideAWildRow) {
  Matrix<float> rows = LowRank(1500, 8, 64, 1);
  rows[7][3] = 1e5;
  const auto index = Must(HnswIndex::Build(rows.view(), 0, Parallel()));
  EXPECT_GT(QueryRecall(*index, LowRank(100, 8, 64, 2).view(), 12), 0.99);
}

TEST(Hnsw, LeavesCodesForAQueryThatTheyCannotGuide) {
  Matrix<float> cluster = LowRank(70, 8, 64, 3);
  for (float& value : cluster.values()) value = 1 + value / 10000;  // Finer than one step.
  const Matrix<float> rows = Stacked(LowRank(4000, 8, 64, 1).view(), cluster.view());
  const auto index = Must(HnswIndex::Build(rows.view(), 0, {}));
  ASSERT_TRUE(index->searches_on_codes());
  EXPECT_GT(QueryRecall(*index, cluster.view(), 10), 0.95);

  Matrix<float> out_of_range = LowRank(50, 8, 64, 2);
  for (size_t row = 0; row < 50; ++row) std::ranges::fill(out_of_range[row].first(8), -100);
  EXPECT_GT(QueryRecall(*index, out_of_range.view(), 10), 0.95);
}

TEST(Hnsw, WidensOnHardData) {
  const Matrix<float> rows = Gaussian(4000, 60, 1);
  const auto index = Must(HnswIndex::Build(rows.view(), 0, Parallel()));
  EXPECT_GT(index->WidthFor(), 32);
  EXPECT_GT(QueryRecall(*index, Gaussian(100, 60, 2).view(), 12), 0.95);
}

TEST(Hnsw, StaysOnTheRightLayerOfARolledSheet) {
  const Manifold roll = SwissRoll(20000, 2);
  const auto index = Must(HnswIndex::Build(roll.points.view(), 2, {}));
  const Matrix<Neighbor> graph = Must(index->Graph(12, Parallel()));
  RowLists lists;
  for (size_t row = 0; row < graph.rows(); ++row) lists.Append(RowsOf(graph[row], 12));
  EXPECT_EQ(WeakComponents(lists).size(), 1);
  const Manifold queries = SwissRoll(10000, 9);
  for (size_t q = 0; q < 10000; ++q) {  // The layers are about 6 apart.
    ASSERT_LT(index->Search(queries.points[q], 1)[0].squared_distance, 4) << q;
  }
}

Matrix<float> InManyColumns(MatrixView<float> points) {
  const Matrix<float> axes = Gaussian(3, 64, 1);
  Matrix<float> rows(points.rows(), 64);
  for (size_t row = 0; row < rows.rows(); ++row) {
    for (size_t col = 0; col < rows.cols(); ++col) {
      for (size_t i = 0; i < 3; ++i) rows[row][col] += points[row][i] * axes[i][col];
    }
  }
  return rows;
}

TEST(Hnsw, StaysOnTheRightLayerOfARolledSheetOfLongRows) {
  const Manifold roll = SwissRoll(8000, 2);
  const Matrix<float> rows = InManyColumns(roll.points.view());
  const auto index = Must(HnswIndex::Build(rows.view(), 2, {}));
  ASSERT_TRUE(index->searches_on_codes());
  const Matrix<Neighbor> graph = Must(index->Graph(12, Parallel()));
  for (size_t row = 0; row < rows.rows(); ++row) {  // The layers are about 6 apart.
    ASSERT_LT(SlowSquaredDistance(roll.points[row], roll.points[graph[row][11].row]), 20) << row;
  }
  const Manifold others = SwissRoll(10000, 9);
  const Matrix<float> queries = InManyColumns(others.points.view());
  for (size_t q = 0; q < queries.rows(); ++q) {
    const RowId nearest = index->Search(queries[q], 1)[0].row;
    ASSERT_LT(SlowSquaredDistance(others.points[q], roll.points[nearest]), 20) << q;
  }
}

TEST(Hnsw, IsTheSameOnAnyThreadsAndAfterASave) {
  for (const size_t cols : {12, 100}) {
    const Matrix<float> rows = LowRank(4000, 10, cols, 1);
    std::vector<MemoryFile> files;
    for (const size_t threads : {1, 2, 5}) {
      ThreadPool pool(threads);
      const auto index = Must(HnswIndex::Build(rows.view(), 3, Context(&pool)));
      SectionWriter writer(files.emplace_back(), "index");
      index->Save(writer);
      Must(writer.Finish());
      EXPECT_TRUE(files.back().bytes == files[0].bytes) << threads;
      const auto loaded = Must(ReadFile(files[0], "index", [&](SectionReader& reader) {
        return NeighborIndex::Load(rows.view(), reader);
      }));
      const Matrix<float> queries = Gaussian(20, cols, 2);
      for (size_t q = 0; q < queries.rows(); ++q)
        EXPECT_EQ(loaded->Search(queries[q], 10), index->Search(queries[q], 10));
    }
  }
}

TEST(Hnsw, ReachesTheRecallThatIsAskedFor) {
  for (const size_t cols : {24, 80}) {
    const Matrix<float> rows = LowRank(6000, 24, cols, 1);
    const Matrix<float> queries = LowRank(500, 24, cols, 2);
    const auto index = Must(HnswIndex::Build(rows.view(), 0, Parallel()));
    EXPECT_LT(index->WidthFor(0.9), index->WidthFor(0.99));
    for (const double recall : {0.9, 0.95, 0.99})
      EXPECT_GT(QueryRecall(*index, queries.view(), 10, {.recall = recall}), recall - 0.01);
  }
}

// Returns `size` near copies of each of the rows.
Matrix<float> InGroups(MatrixView<float> rows, size_t size, unsigned seed) {
  Matrix<float> copies = Gaussian(rows.rows() * size, rows.cols(), seed);
  for (size_t row = 0; row < copies.rows(); ++row) {
    for (size_t col = 0; col < rows.cols(); ++col)
      copies[row][col] = rows[row / size][col] + 0.3F * copies[row][col];
  }
  return copies;
}

TEST(Hnsw, ReachesTheRecallPastAGroupOfNearCopies) {
  for (const size_t size : {3, 15}) {
    const Matrix<float> centers = LowRank(9000 / size, 24, 80, 1);
    const Matrix<float> rows = InGroups(centers.view(), size, 2);
    const auto index = Must(HnswIndex::Build(rows.view(), 0, Parallel()));
    const Matrix<float> in_groups = InGroups(centers.view().Slice(0, 300), 1, 3);
    const Matrix<float> fresh = LowRank(300, 24, 80, 4);
    for (const double recall : {0.9, 0.95, 0.99}) {
      EXPECT_GT(QueryRecall(*index, in_groups.view(), 20, {.recall = recall}), recall - 0.01);
      EXPECT_GT(QueryRecall(*index, fresh.view(), 10, {.recall = recall}), recall - 0.01);
    }
  }
}

TEST(Hnsw, AnswersWhenAskedForEveryRowOrMore) {
  const Matrix<float> rows = Gaussian(3, 50, 1);
  const auto index = Must(HnswIndex::Build(rows.view(), 0, {}));
  EXPECT_EQ(RowsOf(index->Search(rows[1], 10), 99), SlowRanking(rows.view(), rows[1]));
  EXPECT_EQ(RowsOf(Must(index->Graph(2, {}))[1], 9),
            Slice(SlowRanking(rows.view(), rows[1]), 1, 3));
}

TEST(Hnsw, CallsOfDifferentWidthsDoNotDisturbEachOther) {
  const Matrix<float> rows = Gaussian(2000, 30, 1);
  const Matrix<float> queries = Gaussian(40, 30, 2);
  const auto index = Must(HnswIndex::Build(rows.view(), 0, Parallel()));
  const auto search_all = [&](size_t count) {
    std::vector<std::vector<Neighbor>> results(queries.rows());
    for (size_t q = 0; q < queries.rows(); ++q) results[q] = index->Search(queries[q], count);
    return results;
  };
  std::vector<std::jthread> threads;
  for (const size_t count : {1, 10, 200}) {
    threads.emplace_back([&, count, alone = search_all(count)] {
      for (int round = 0; round < 2000 / static_cast<int>(count + 100); ++round) {
        EXPECT_EQ(search_all(count), alone);
      }
    });
  }
}

}  // namespace
}  // namespace lowdim::test
