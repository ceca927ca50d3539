// How an HnswIndex finds its widths.
#include <algorithm>

#include "core/base/random.h"
#include "core/features/scaling.h"
#include "core/neighbors/exact_search.h"
#include "core/neighbors/hnsw_build.h"
#include "core/neighbors/hnsw_index.h"

namespace lowdim {
namespace {

// With this many, a recall of 0.9 is known to about 0.015, and one of 0.99 to about 0.005.
constexpr size_t kProbeRows = 384;
constexpr size_t kMostCopies = 50;
constexpr size_t kWidestByLinks = 320;
constexpr double kHighestRecall = 0.997;
constexpr double kWantedGraphRecall = 0.988;
constexpr double kWantedOutlierRecall = 0.98;

// Returns made-up rows, each of which takes every column from a real row drawn at random.
Matrix<float> MixColumns(MatrixView<float> rows, size_t count, uint64_t seed) {
  Random random(seed, RandomStream::kMadeUpOutliers);
  Matrix<float> mixed(count, rows.cols());
  for (size_t i = 0; i < count; ++i) {
    for (size_t col = 0; col < rows.cols(); ++col)
      mixed[i][col] = rows[random.Bits() % rows.rows()][col];
  }
  return mixed;
}

// Returns how many of a row's nearest are its near copies: those before the last leap in distance.
size_t CountCopies(std::span<const Neighbor> nearest) {
  constexpr float kSquaredLeap = 4;
  size_t copies = nearest.size() - RecallCurve::kCount;
  while (copies > 0 &&
         nearest[copies].squared_distance <= kSquaredLeap * nearest[copies - 1].squared_distance) {
    --copies;
  }
  return copies;
}

}  // namespace

StatusOr<Matrix<Neighbor>> HnswIndex::TrueNeighbors(std::span<const RowId> probes,
                                                    const Context& context) const {
  const size_t count = std::min(kMostCopies + RecallCurve::kCount, rows().rows() - 1);
  if (!codes_) return ExactNeighbors(rows(), probes, count, context);
  Matrix<Neighbor> truth(probes.size(), count);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(probes.size(), 1, [&](size_t i, size_t /*end*/) {
    std::copy_n(NeighborsOf(probes[i], count, RecallCurve::kScan, true).begin(), count,
                truth[i].begin());
  }));
  return truth;
}

Status HnswIndex::Tune(uint64_t seed, const Context& context, const MemoryBudget& memory) {
  if (rows().rows() <= RecallCurve::kCount) return OkStatus();
  LOWDIM_RETURN_IF_ERROR(memory.Claim(DistanceRowBytes(rows(), kProbeRows, context)).status());
  // Other rows count on the links of one that went in early, so leaving it out would tear a hole
  // that no new input meets. The probes are therefore the rows that went in last.
  std::vector<RowId> probes = InsertionOrder(rows().rows(), seed);
  probes.erase(probes.begin(), probes.end() - std::min(kProbeRows, probes.size()));
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> nearest, TrueNeighbors(probes, context));

  // A probe is searched for as a new input would be: from the top, and with its own row absent. So
  // are its near copies, which would lead the way or be the whole answer.
  Matrix<Neighbor> truth(probes.size(), RecallCurve::kCount);
  Matrix<Neighbor> past_copies(probes.size(), RecallCurve::kCount);
  std::vector<std::vector<RowId>> absent;
  std::vector<std::unique_ptr<DistanceComputer>> guides;
  for (size_t i = 0; i < probes.size(); ++i) {
    const size_t copies = CountCopies(nearest[i]);
    std::copy_n(nearest[i].begin(), truth.cols(), truth[i].begin());
    std::copy_n(&nearest[i][copies], truth.cols(), past_copies[i].begin());
    absent.emplace_back(RowsOf(nearest[i], copies)).push_back(probes[i]);
    guides.push_back(DistancesFrom(rows()[probes[i]]));
  }
  const auto as_new_input = [&](size_t i, size_t width) {
    BeamOptions options = FirstTry(width);
    options.excluded = absent[i];
    return Find(rows()[probes[i]], *guides[i], truth.cols(), options);
  };
  LOWDIM_ASSIGN_OR_RETURN(
      curve_, RecallCurve::Measure(past_copies.view(), {truth.cols(), WidestWalk(), kHighestRecall},
                                   as_new_input, context));
  LOWDIM_RETURN_IF_ERROR(TuneForOutliers(truth.view(), seed, context));
  if (!codes_) return OkStatus();  // For short rows a descent costs little.

  const auto by_links = [&](size_t i, size_t width) {
    return NeighborsOf(probes[i], truth.cols(), width, false);
  };
  LOWDIM_ASSIGN_OR_RETURN(
      const RecallCurve linked,
      RecallCurve::Measure(
          truth.view(),
          {2 * truth.cols(), std::min(WidthFor() * 3 / 2, kWidestByLinks), kWantedGraphRecall},
          by_links, context));
  if (const size_t width = linked.WidthFor(kWantedGraphRecall); width != RecallCurve::kScan)
    links_width_ = width;
  return OkStatus();
}

Status HnswIndex::TuneForOutliers(MatrixView<Neighbor> truth, uint64_t seed,
                                  const Context& context) {
  constexpr size_t kValuesScanned = 1'500'000'000;
  constexpr double kMostFamiliarity = 0.8;
  if (!rows().is_sparse() && WidthFor() != RecallCurve::kScan) {
    const size_t count =
        std::clamp<size_t>(kValuesScanned / rows().dense().values().size(), 32, 256);
    const Matrix<float> outliers = MixColumns(rows().dense(), count, seed);
    LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> theirs,
                            ExactNeighbors(rows().dense(), outliers.view(), truth.cols(), context));
    const auto search = [&](size_t i, size_t width) {
      return Find(outliers[i], *DistancesFrom(outliers[i]), truth.cols(), {.width = width});
    };
    LOWDIM_ASSIGN_OR_RETURN(
        const RecallCurve curve,
        RecallCurve::Measure(theirs.view(), {2 * WidthFor(), WidestWalk(), kWantedOutlierRecall},
                             search, context));
    outlier_width_ = curve.WidthFor(kWantedOutlierRecall);
    const auto farthest = [](MatrixView<Neighbor> lists) {
      return std::ranges::max(lists.values(), {}, &Neighbor::squared_distance).squared_distance;
    };
    reach_ = Narrowed(4.0 * std::max(farthest(truth), farthest(theirs.view())));
  }
  // Only a few ordinary queries should pay for a second search, and fewer still if that is a scan.
  std::vector<double> familiarity(truth.rows());
  for (size_t i = 0; i < truth.rows(); ++i) familiarity[i] = Familiarity(truth[i][0]);
  std::ranges::sort(familiarity);
  const double margin = outlier_width_ == RecallCurve::kScan ? kMostFamiliarity : 1;
  least_familiarity_ = margin * std::min(kMostFamiliarity, familiarity[truth.rows() / 100]);
  return OkStatus();
}

}  // namespace lowdim
