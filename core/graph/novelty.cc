#include "core/graph/novelty.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <tuple>
#include <utility>

#include "core/base/random.h"
#include "core/neighbors/weights.h"
#include "core/reducers/reducer.h"

namespace lowdim {
namespace {

// Returns the residual, and the distance to the nearest row.
std::pair<double, double> Rebuild(const NeighborIndex& index, const Query& query, size_t k,
                                  double regularization) {
  const std::vector<Neighbor> nearest = NearestTrainingRows(index, query, k);
  const LocalFit fit = FitWeights(query.features, index.rows(), RowsOf(nearest, k), regularization);
  return {fit.residual, std::sqrt(nearest[0].squared_distance)};
}

}  // namespace

std::vector<Neighbor> NearestTrainingRows(const NeighborIndex& index, const Query& query,
                                          size_t k) {
  if (!query.stored_row || *query.stored_row >= index.rows().rows()) {
    return index.Search(query.features, k);
  }
  std::vector<Neighbor> nearest = index.Search(query.features, k + 1);
  std::erase_if(nearest, [&](const Neighbor& one) { return one.row == query.stored_row; });
  return nearest;
}

double TypicalResidual(std::vector<double> residuals, std::vector<double> distances) {
  constexpr double kLeastShareOfDistance = 1e-4;
  return std::max({Median(std::move(residuals)),
                   kLeastShareOfDistance * Median(std::move(distances)),
                   std::numeric_limits<double>::min()});
}

float AsNovelty(double residual, double typical_residual) {
  return static_cast<float>(
      std::min<double>(residual / typical_residual, std::numeric_limits<float>::max()));
}

StatusOr<double> SampleTypicalResidual(const NeighborIndex& index, size_t k, double regularization,
                                       const Context& context) {
  constexpr size_t kSampleRows = 256;
  const FeatureRows rows = index.rows();
  const std::vector<RowId> sample =
      Random(0, RandomStream::kQualitySample).Sample(rows.rows(), kSampleRows);
  std::vector<double> residuals(sample.size());
  std::vector<double> distances(sample.size());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(sample.size(), 1, [&](size_t i, size_t /*end*/) {
    std::tie(residuals[i], distances[i]) =
        Rebuild(index, {.features = rows[sample[i]], .stored_row = sample[i]}, k, regularization);
  }));
  return TypicalResidual(std::move(residuals), std::move(distances));
}

float NoveltyScorer::Score(const Query& query) const {
  const size_t k = std::min(kUsualNeighbors, index_.rows().rows() - 1);
  std::call_once(measured_, [&] {
    // With no reason to stop, it fails only if an allocation does.
    const StatusOr<double> typical =
        SampleTypicalResidual(index_, k, kUsualRegularization, Context());
    if (!typical.ok()) throw std::bad_alloc();
    typical_residual_ = *typical;
  });
  return AsNovelty(Rebuild(index_, query, k, kUsualRegularization).first, typical_residual_);
}

}  // namespace lowdim
