#include "core/reducers/autoencoder/scaling.h"

#include <numeric>

#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/reducers/autoencoder/losses.h"

namespace lowdim::neural {
namespace {

constexpr double kLeastUnit = 1e-30;
constexpr double kGreatestUnit = 1e30;

}  // namespace

Scaling Scaling::Fit(FeatureRows rows, Loss loss) {
  std::vector<double> sums(rows.cols());
  for (size_t row = 0; row < rows.rows(); ++row) AddScaled(1.0 / rows.rows(), rows[row], sums);
  Scaling scaling;
  scaling.loss_ = loss;
  scaling.mean_.resize(rows.cols());
  if (!rows.is_sparse()) std::ranges::copy(sums, scaling.mean_.begin());

  double squares = 0;
  double count = 0;
  float low = rows.is_sparse() ? 0 : INFINITY;
  float high = -low;
  const auto add = [&](size_t col, float value) {
    squares += std::pow(double{value} - scaling.mean_[col], 2);
    ++count;
    low = std::min(low, value);
    high = std::max(high, value);
  };
  for (size_t row = 0; row < rows.rows(); ++row) {
    const FeatureRow values = rows[row];
    for (size_t col = 0; col < values.dense.size(); ++col) add(col, values.dense[col]);
    for (const auto& [col, value] : values.sparse) add(col, value);
  }
  scaling.spread_ = std::max(kLeastUnit, std::sqrt(squares / count));
  scaling.low_ = low;
  scaling.range_ =
      std::max(kLeastUnit,
               loss == Loss::kSoftmax ? std::reduce(sums.begin(), sums.end()) : double{high} - low);
  return scaling;
}

StatusOr<Scaling> Scaling::Load(size_t features, SectionReader& reader) {
  Scaling scaling;
  LOWDIM_ASSIGN_OR_RETURN(scaling.loss_, reader.ReadEnum("network.loss", Loss::kSoftmax));
  LOWDIM_ASSIGN_OR_RETURN(scaling.mean_, reader.ReadList<float>("network.mean"));
  if (scaling.mean_.size() != features) return reader.Damaged("does not fit the features");
  LOWDIM_ASSIGN_OR_RETURN(scaling.spread_,
                          reader.ReadValue("network.spread", kLeastUnit, kGreatestUnit));
  LOWDIM_ASSIGN_OR_RETURN(scaling.low_,
                          reader.ReadValue("network.low", -kGreatestUnit, kGreatestUnit));
  LOWDIM_ASSIGN_OR_RETURN(scaling.range_,
                          reader.ReadValue("network.range", kLeastUnit, kGreatestUnit));
  return scaling;
}

void Scaling::Save(SectionWriter& writer) const {
  writer.WriteEnum("network.loss", loss_);
  writer.WriteList("network.mean", mean_);
  writer.WriteValue("network.spread", spread_);
  writer.WriteValue("network.low", low_);
  writer.WriteValue("network.range", range_);
}

void Scaling::ToInput(const FeatureRow& row, std::span<float> dense,
                      std::vector<SparseEntry>& sparse) const {
  constexpr float kFarthest = 1e9F;  // So that no layer overflows, however far out a query is.
  const auto factor = static_cast<float>(1 / spread_);
  const auto scaled = [&](float value) {
    return std::min(std::max(value * factor, -kFarthest), kFarthest);
  };
  for (size_t col = 0; col < row.dense.size(); ++col)
    dense[col] = scaled(row.dense[col] - mean_[col]);
  sparse.clear();
  for (const auto& [col, value] : row.sparse) sparse.push_back({col, scaled(value)});
}

void Scaling::ToTarget(const FeatureRow& row, std::span<float> target) const {
  std::ranges::fill(target, 0);
  std::ranges::copy(row.dense, target.begin());
  for (const auto& [col, value] : EntriesIn(row.sparse, 0, target.size())) target[col] = value;
  const double unit = loss_ == Loss::kSoftmax   ? std::reduce(target.begin(), target.end(), 0.0)
                      : loss_ == Loss::kSquared ? spread_
                                                : range_;
  const auto factor = static_cast<float>(1 / std::max(kLeastUnit, unit));
  const auto low = static_cast<float>(loss_ == Loss::kSoftmax ? 0 : low_);
  for (size_t col = 0; col < target.size(); ++col) {
    target[col] = (target[col] - (loss_ == Loss::kSquared ? mean_[col] : low)) * factor;
  }
}

void Scaling::FromOutput(std::span<float> values) const {
  Predict(loss_, values);
  const double low = loss_ == Loss::kSoftmax ? 0 : low_;
  for (size_t col = 0; col < values.size(); ++col) {
    const double value =
        loss_ == Loss::kSquared ? mean_[col] + spread_ * values[col] : low + range_ * values[col];
    values[col] = std::isnan(value) ? 0 : Narrowed(value);
  }
}

}  // namespace lowdim::neural
