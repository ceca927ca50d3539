#include "core/features/count_featurizer.h"

#include <algorithm>
#include <cmath>

#include "core/features/row_store.h"
#include "core/features/scaling.h"
#include "core/features/units.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

// Returns the counts that are neither 0 nor gaps.
std::vector<SparseEntry> CountsIn(Input input, InputKind kind) {
  if (kind == InputKind::kSparse) return {input.sparse().begin(), input.sparse().end()};
  std::vector<SparseEntry> counts;
  for (uint32_t col = 0; col < input.columns(); ++col) {
    if (std::abs(input.At(col)) > 0) counts.push_back({col, Narrowed(input.At(col))});
  }
  return counts;
}

double TotalOf(SparseRow counts) {
  double total = 0;
  for (const SparseEntry& count : counts) total += count.value;
  return total;
}

}  // namespace

CountFeaturizer CountFeaturizer::Fit(const InputList& counts, size_t least_size, Metric metric) {
  std::vector<double> totals(counts.size());
  for (size_t row = 0; row < counts.size(); ++row)
    totals[row] = TotalOf(CountsIn(counts[row], counts.kind()));
  const size_t size = counts.kind() == InputKind::kSparse
                          ? SparseFeaturizer::Fit(counts, least_size, metric).size()
                          : counts[0].columns();
  const double total = std::clamp(MedianOfPositive(std::move(totals)), kLeastScale, kGreatestScale);
  return {counts.kind(), total, SparseFeaturizer(metric, size, 1)};
}

CountFeaturizer CountFeaturizer::WithComponents(std::vector<float> mean, Matrix<float> axes) const {
  Components components{std::move(mean), std::move(axes)};
  components.center.resize(components.axes.cols());
  for (size_t col = 0; col < components.mean.size(); ++col)
    AddScaled(components.mean[col], components.axes[col], components.center);
  CountFeaturizer projecting = *this;
  projecting.components_ = std::make_shared<Components>(std::move(components));
  return projecting;
}

Status CountFeaturizer::Apply(Input input, Features& features) const {
  if (kind_ == InputKind::kVector && input.columns() != input_size())
    return InvalidArgument("it has {} values; this model takes {}", input.columns(), input_size());
  std::vector<SparseEntry> counts = CountsIn(input, kind_);
  for (const SparseEntry& count : counts) {
    if (count.value < 0)
      return InvalidArgument("value {} is {}; a count is never negative", count.index, count.value);
  }
  const double total = TotalOf(counts);
  if (total == 0) return Error(StatusCode::kFailedPrecondition, "all of the row's counts are 0");
  for (SparseEntry& count : counts)
    count.value = static_cast<float>(std::log1p(count.value * total_ / total));
  LOWDIM_RETURN_IF_ERROR(scaler_.Scale(counts, features.sparse));
  if (components_ == nullptr) return OkStatus();
  features.dense.resize(size());
  return Project(std::exchange(features.sparse, {}), features.dense);
}

Status CountFeaturizer::Project(SparseRow logarithms, std::span<float> components) const {
  std::vector<double> sum(size());
  for (const SparseEntry& entry : logarithms) {
    if (entry.index < input_size()) AddScaled(entry.value, components_->axes[entry.index], sum);
  }
  for (size_t axis = 0; axis < sum.size(); ++axis)
    components[axis] = Narrowed(sum[axis] - components_->center[axis]) + 0.0F;
  if (metric() == Metric::kCosine && !ScaleToUnitLength(components, components))
    return NoDirection();
  return RowStore::CanHold(components) ? OkStatus() : TooFarOut();
}

void CountFeaturizer::Invert(std::vector<float>& features) const {
  if (components_ != nullptr) {
    std::vector<float> logarithms = components_->mean;
    for (size_t col = 0; col < logarithms.size(); ++col) {
      double sum = logarithms[col];
      for (size_t axis = 0; axis < features.size(); ++axis)
        sum += double{components_->axes[col][axis]} * features[axis];
      logarithms[col] = Narrowed(sum);
    }
    features = std::move(logarithms);
  }
  for (float& value : features) value = Narrowed(std::expm1(std::max(0.0, double{value})));
}

StatusOr<CountFeaturizer> CountFeaturizer::Load(InputKind kind, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const double total,
                          reader.ReadValue("counts.total", kLeastScale, kGreatestScale));
  LOWDIM_ASSIGN_OR_RETURN(SparseFeaturizer scaler, SparseFeaturizer::Load(reader));
  CountFeaturizer featurizer(kind, total, std::move(scaler));
  if (!reader.IsNext("counts.mean")) return featurizer;
  LOWDIM_ASSIGN_OR_RETURN(std::vector<float> mean, reader.ReadList<float>("counts.mean"));
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> axes, reader.ReadMatrix<float>("counts.axes"));
  if (mean.size() != featurizer.input_size() || axes.rows() != mean.size())
    return reader.Damaged("does not fit the columns");
  return featurizer.WithComponents(std::move(mean), std::move(axes));
}

void CountFeaturizer::Save(SectionWriter& writer) const {
  writer.WriteValue("counts.total", total_);
  scaler_.Save(writer);
  if (components_ == nullptr) return;
  writer.WriteList("counts.mean", components_->mean);
  writer.WriteMatrix("counts.axes", components_->axes.view());
}

}  // namespace lowdim
