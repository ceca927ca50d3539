#include "core/model/count_components.h"

#include <algorithm>
#include <utility>

#include "core/base/groups.h"
#include "core/features/count_featurizer.h"
#include "core/linear/scatter.h"
#include "core/model/spec.h"

namespace lowdim {

Status ReduceToComponents(FittedFeatures& fitted, MemoryBudget& memory, const Context& context) {
  constexpr size_t kUsualComponents = 50;
  // The last components are noise of nearly equal variance. They would take long to settle, and any
  // others serve as well.
  constexpr size_t kSteps = 7;
  constexpr size_t kEnoughRows = 50'000;
  const auto* counts = dynamic_cast<const CountFeaturizer*>(fitted.extractor.featurizer.get());
  const FeatureRows rows = fitted.rows.rows();
  if (counts == nullptr || rows.rows() < kMinTrainingRows) return OkStatus();
  const size_t wanted = std::min(
      {fitted.spec.count_components.value_or(kUsualComponents), rows.cols(), rows.rows() - 1});
  fitted.spec.count_components = wanted;
  if (wanted == 0) return OkStatus();

  LOWDIM_ASSIGN_OR_RETURN(memory,
                          memory.Claim((rows.rows() + rows.cols()) * (wanted + 4) * sizeof(float)));
  const CenteredRows all = CenteredRows::OfDistinctRows(rows);
  LOWDIM_ASSIGN_OR_RETURN(const Axes found, RandomizedAxes(all.Sample(kEnoughRows, 0), wanted,
                                                           kSteps, 0, memory, context));
  if (found.vectors.cols() == 0) return InvalidArgument("too few distinct rows: none differs");
  fitted.spec.count_components = found.vectors.cols();
  Matrix<float> axes(rows.cols(), found.vectors.cols());
  Eigen::Map<RowMajorFloats>(axes.data(), axes.rows(), axes.cols()) = found.vectors.cast<float>();
  const auto projecting = std::make_shared<CountFeaturizer>(counts->WithComponents(
      std::vector<float>(all.means().data(), all.means().data() + rows.cols()), std::move(axes)));

  Matrix<float> components(rows.rows(), projecting->size());
  std::vector<RowId> new_row(rows.rows());
  LOWDIM_RETURN_IF_ERROR(
      context.Silent().ParallelFor(rows.rows(), 64, [&](size_t begin, size_t end) {
        for (size_t row = begin; row < end; ++row) {
          if (!projecting->Project(rows[row].sparse, components[row]).ok()) new_row[row] = kNone;
        }
      }));
  fitted.rows = RowStore::Distinct(std::move(components), new_row);
  for (RowId& row : fitted.row_of) row = row == kNone ? kNone : new_row[row];
  fitted.extractor.featurizer = projecting;
  return OkStatus();
}

}  // namespace lowdim
