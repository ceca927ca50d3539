#include "core/features/vector_featurizer.h"

#include <algorithm>
#include <cmath>

#include <utility>

#include "core/base/column_ranges.h"
#include "core/base/finite.h"
#include "core/base/row_kernels.h"
#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

// Subtraction is exact between floats within a factor of 2 (Sterbenz's lemma). A column that spans
// more than that has no offset worth removing.
float ExactOffset(float low, float high) {
  if (low > 0 && high <= 2.0 * low) return low;
  if (high < 0 && low >= 2.0 * high) return high;
  return 0;
}

bool AnyIsSet(std::span<const double> offsets) {
  return std::ranges::any_of(offsets, [](double offset) { return offset != 0; });
}

}  // namespace

VectorFeaturizer::VectorFeaturizer(Metric metric, std::vector<double> offsets)
    : metric_(metric),
      offsets_(std::move(offsets)),
      has_offsets_(AnyIsSet(offsets_)),
      center_(offsets_.size()) {}

StatusOr<VectorFeaturizer> VectorFeaturizer::Fit(MatrixView<float> rounded, Options options,
                                                 const Context& context) {
  VectorFeaturizer featurizer(options.metric, std::move(options.offsets));
  featurizer.gaps_ = std::move(options.gaps);
  const bool standardizes = options.scaling == ColumnScaling::kStandard;
  if (standardizes) featurizer.Standardize(rounded, options.fixed_weights);
  if (options.metric == Metric::kCosine) return featurizer;
  LOWDIM_ASSIGN_OR_RETURN(const ColumnRanges ranges, FindColumnRanges(rounded, context));
  if (standardizes) {
    // A wild value must still have features.
    double farthest = 1;
    for (size_t col = 0; col < rounded.cols(); ++col) {
      const double center = featurizer.center_[col];
      farthest = std::max(farthest, featurizer.weights_[col] * std::max(center - ranges.low[col],
                                                                        ranges.high[col] - center));
    }
    featurizer.scale_ = ScaleFor(Narrowed(farthest));
    return featurizer;
  }
  float deviation = 0;
  for (size_t col = 0; col < rounded.cols(); ++col) {
    const float center = featurizer.center_[col] = ExactOffset(ranges.low[col], ranges.high[col]);
    deviation = std::max({deviation, center - ranges.low[col], ranges.high[col] - center});
  }
  featurizer.scale_ = ScaleFor(deviation);
  return featurizer;
}

void VectorFeaturizer::Standardize(MatrixView<float> rounded,
                                   std::span<const double> fixed_weights) {
  const std::vector<ColumnSpread> spreads = FindSpreads(rounded);
  for (size_t col = 0; col < size(); ++col) {
    if (!fixed_weights.empty() && fixed_weights[col] > 0) {
      weights_.push_back(fixed_weights[col]);
      continue;
    }
    const ColumnSpread& spread = spreads[col];
    center_[col] = static_cast<float>(spread.mean);
    // A constant column has only its own size to measure a change by.
    const double unit =
        spread.deviation > 0 ? spread.deviation : std::abs(offsets_[col] + center_[col]);
    weights_.push_back(unit > 0 ? std::clamp(1 / unit, kLeastScale, kGreatestScale) : 1);
  }
}

StatusOr<VectorFeaturizer> VectorFeaturizer::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const Metric metric, reader.ReadEnum("input.metric", Metric::kCosine));
  VectorFeaturizer featurizer(metric, {});
  LOWDIM_ASSIGN_OR_RETURN(featurizer.center_, reader.ReadList<float>("input.center"));
  LOWDIM_ASSIGN_OR_RETURN(featurizer.scale_,
                          reader.ReadValue("input.scale", kLeastScale, kGreatestScale));
  const size_t size = featurizer.size();
  featurizer.offsets_.resize(size);
  if (reader.version() < 2) return featurizer;
  LOWDIM_ASSIGN_OR_RETURN(featurizer.offsets_, reader.ReadList<double>("input.offsets"));
  LOWDIM_ASSIGN_OR_RETURN(featurizer.weights_, reader.ReadList<double>("input.weights"));
  featurizer.has_offsets_ = AnyIsSet(featurizer.offsets_);
  const std::vector<double>& weights = featurizer.weights_;
  const auto is_sound = [](double one) { return one >= kLeastScale && one <= kGreatestScale; };
  if (featurizer.offsets_.size() != size || (!weights.empty() && weights.size() != size) ||
      !std::ranges::all_of(weights, is_sound)) {
    return reader.Damaged("does not fit the columns");
  }
  if (reader.IsNext("gaps.means")) {
    LOWDIM_ASSIGN_OR_RETURN(featurizer.gaps_, GapFiller::Load(size, reader));
  }
  return featurizer;
}

void VectorFeaturizer::Save(SectionWriter& writer) const {
  writer.WriteEnum("input.metric", metric_);
  writer.WriteList("input.center", center_);
  writer.WriteValue("input.scale", scale_);
  writer.WriteList("input.offsets", offsets_);
  writer.WriteList("input.weights", weights_);
  if (gaps_) gaps_->Save(writer);
}

Status VectorFeaturizer::Apply(Input input, Features& features) const {
  if (input.columns() != size()) {
    return InvalidArgument("it has {} values; this model takes {}", input.columns(), size());
  }
  if (input.precision() == Precision::kSingle && !has_offsets_) {
    features.dense.assign(input.vector().begin(), input.vector().end());
  } else {
    features.dense.resize(size());
    Round(input, offsets_, features.dense);
  }
  if (gaps_) {
    LOWDIM_RETURN_IF_ERROR(gaps_->Fill(features.dense));
  } else if (FindNonFinite<float>(features.dense)) {
    return InvalidArgument("it has a gap, which this model can fill only after a refit");
  }
  return Scale(features.dense);
}

Matrix<float> VectorFeaturizer::RoundAll(const InputList& vectors,
                                         std::span<const double> offsets) {
  Matrix<float> rounded(vectors.size(), offsets.size());
  for (size_t i = 0; i < vectors.size(); ++i) Round(vectors[i], offsets, rounded[i]);
  return rounded;
}

void VectorFeaturizer::Round(Input vector, std::span<const double> offsets,
                             std::span<float> rounded) {
  for (size_t col = 0; col < rounded.size(); ++col) {
    rounded[col] = Narrowed(vector.At(col, offsets[col]));
  }
}

Status VectorFeaturizer::Scale(std::span<float> values) const {
  if (!weights_.empty()) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = Narrowed((double{values[i]} - center_[i]) * weights_[i] * scale_);
    }
  } else if (metric_ == Metric::kEuclidean) {
    CenterAndScale(values, center_.data(), scale_);
  }
  if (metric_ == Metric::kCosine && !ScaleToUnitLength(values, values)) return NoDirection();
  for (float& feature : values)
    feature += 0.0F;  // Turns -0 into 0, so equal rows have equal bytes.
  return AreWithin(values, kLargestFeature) ? OkStatus() : TooFarOut();
}

void VectorFeaturizer::Invert(std::vector<float>& features) const {
  if (metric_ == Metric::kCosine) ScaleToUnitLength(features, features);
  for (size_t i = 0; i < features.size(); ++i) {
    const double weight = weights_.empty() ? 1 : weights_[i];
    features[i] = Narrowed(features[i] / scale_ / weight + center_[i] + offsets_[i]);
  }
}

}  // namespace lowdim
