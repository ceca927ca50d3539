#include "core/methods/lle/coarse.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/random.h"
#include "core/eigen/factor_plan.h"
#include "core/features/row_store.h"
#include "core/graph/neighborhoods.h"
#include "core/methods/lle/fit.h"

namespace lowdim {
namespace {

constexpr size_t kMembersPerSampleRow = 4;
constexpr size_t kMaxSampleRows = 60'000;

}  // namespace

struct CoarseModel::Sample {
  std::unique_ptr<RowStore> rows;
  std::unique_ptr<NeighborIndex> index;
};

bool CoarseModel::CanSample(size_t members, size_t dim) const {
  return std::min(members / kMembersPerSampleRow, kMaxSampleRows) > 4 * (neighbors_ + dim + 4);
}

StatusOr<double> CoarseModel::PredictFactorEntries(std::span<const RowId> members,
                                                   const Context& context) const {
  constexpr size_t kFew = 8'000;
  constexpr size_t kMany = 32'000;
  LOWDIM_ASSIGN_OR_RETURN(const double of_few, FactorEntries(members, kFew, context.Silent()));
  LOWDIM_ASSIGN_OR_RETURN(const double of_many, FactorEntries(members, kMany, context.Silent()));
  const double power = std::log(of_many / of_few) / std::log(double{kMany} / kFew);
  return of_many *
         std::pow(static_cast<double>(members.size()) / kMany, std::clamp(power, 1.0, 2.0));
}

StatusOr<Matrix<double>> CoarseModel::Place(std::span<const RowId> members, size_t dim,
                                            MemoryBudget memory, const Context& context) const {
  const size_t count = std::min(members.size() / kMembersPerSampleRow, kMaxSampleRows);
  LOWDIM_ASSIGN_OR_RETURN(const Sample sample, Draw(members, count, context.Silent()));
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(count * rows_[members[0]].bytes().size()));
  const TrainingSet set{.rows = sample.rows->rows()};
  LOWDIM_ASSIGN_OR_RETURN(
      const Fitted<v1::LleReport> fitted,
      FitLle(StandardLle(neighbors_, regularization_),
             {.set = set, .index = *sample.index, .dim = dim, .seed = seed_, .memory = memory},
             context.Silent()));
  Matrix<double> coordinates(members.size(), dim);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(members.size(), 256, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      Query query{.features = rows_[members[i]]};
      fitted.reducer->Embed(query);
      std::ranges::copy(query.coordinates, coordinates[i].begin());
    }
  }));
  return coordinates;
}

StatusOr<CoarseModel::Sample> CoarseModel::Draw(std::span<const RowId> members, size_t count,
                                                const Context& context) const {
  std::vector<FeatureRow> chosen;
  for (const RowId i : Random(seed_, RandomStream::kTrainingSample).Sample(members.size(), count)) {
    chosen.push_back(rows_[members[i]]);
  }
  std::vector<RowId> row_of(chosen.size());
  Sample sample{.rows = std::make_unique<RowStore>(
                    RowStore::Distinct(chosen, rows_.is_sparse(), rows_.cols(), row_of))};
  const FeatureRows rows = sample.rows->rows();
  LOWDIM_ASSIGN_OR_RETURN(sample.index,
                          NeighborIndex::Build(rows, DefaultNeighborSearch(rows), seed_, context));
  return sample;
}

StatusOr<double> CoarseModel::FactorEntries(std::span<const RowId> members, size_t count,
                                            const Context& context) const {
  LOWDIM_ASSIGN_OR_RETURN(const Sample sample, Draw(members, count, context));
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<Neighbor> nearest,
                          sample.index->Graph(std::min(neighbors_, count - 1), context));
  LOWDIM_ASSIGN_OR_RETURN(const Neighborhoods graph, JoinClosedGroups(nearest.view(), context));
  LOWDIM_ASSIGN_OR_RETURN(const FactorPlan plan,
                          FactorPlan::Make(graph.lists, sizeof(float), {}, context));
  return static_cast<double>(plan.entries());
}

}  // namespace lowdim
