#include "core/features/gap_filler.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/base/finite.h"
#include "core/base/random.h"
#include "core/eigen/dense.h"
#include "core/features/scaling.h"
#include "core/features/units.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

constexpr double kMostDeviations = 6;

// Puts a middling value of its column in each gap of the sample. A column with no value in the
// sample takes one from the other rows.
void FillWithMedians(MatrixView<float> rows, Matrix<float>& sample) {
  std::vector<float> known;
  for (size_t col = 0; col < sample.cols(); ++col) {
    known.clear();
    for (size_t row = 0; row < sample.rows(); ++row) {
      if (!std::isnan(sample[row][col])) known.push_back(sample[row][col]);
    }
    if (known.size() == sample.rows()) continue;
    for (size_t row = 0; row < rows.rows() && known.empty(); ++row) {
      if (!std::isnan(rows[row][col])) known.push_back(rows[row][col]);
    }
    if (known.empty()) known.push_back(0);
    const auto middle = known.begin() + known.size() / 2;
    std::ranges::nth_element(known, middle);
    for (size_t row = 0; row < sample.rows(); ++row) {
      if (std::isnan(sample[row][col])) sample[row][col] = *middle;
    }
  }
}

}  // namespace

GapFiller GapFiller::Fit(MatrixView<float> rows) {
  constexpr size_t kEnoughValues = 1 << 19;
  const std::vector<RowId> chosen =
      Random(0, RandomStream::kTuningSample)
          .Sample(rows.rows(), std::clamp<size_t>(kEnoughValues / rows.cols(), 32, 4096));
  Matrix<float> sample = GatherRows(rows, chosen);
  const bool has_gaps = FindNonFinite(sample.view().values()).has_value();
  if (has_gaps) FillWithMedians(rows, sample);
  // The medians weaken the correlations, so the sample is filled anew by what was learnt.
  const int rounds = has_gaps && rows.cols() <= kMostCorrelatedColumns ? 4 : 1;
  GapFiller filler;
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < chosen.size() && round > 0; ++i) {
      std::ranges::copy(rows[chosen[i]], sample[i].begin());
      filler.Fill(sample[i]).IgnoreError();
    }
    filler = GapFiller();
    filler.Correlate(sample.view());
  }
  return filler;
}

void GapFiller::Correlate(MatrixView<float> filled) {
  const std::vector<ColumnSpread> spreads = FindSpreads(filled);
  for (const ColumnSpread& spread : spreads) means_.push_back(spread.mean);
  const size_t size = spreads.size();
  if (size > kMostCorrelatedColumns) return;
  for (const ColumnSpread& spread : spreads) deviations_.push_back(spread.deviation);
  Eigen::MatrixXd z(filled.rows(), size);
  for (size_t row = 0; row < filled.rows(); ++row) {
    for (size_t col = 0; col < size; ++col) z(row, col) = Standardized(filled[row][col], col);
  }
  const auto count = static_cast<double>(filled.rows());
  Eigen::MatrixXd correlations = z.transpose() * z / count;
  correlations.diagonal().array() += 0.01 + static_cast<double>(size) / count;
  precision_.resize(size * size);
  Eigen::Map<Eigen::MatrixXd>(precision_.data(), size, size) =
      correlations.llt().solve(Eigen::MatrixXd::Identity(size, size));
}

double GapFiller::Standardized(float value, size_t col) const {
  if (!(deviations_[col] > 0)) return 0;
  return std::clamp((value - means_[col]) / deviations_[col], -kMostDeviations, kMostDeviations);
}

Status GapFiller::Fill(std::span<float> values) const {
  if (!FindNonFinite<float>(values)) return OkStatus();
  const size_t size = values.size();
  Eigen::ArrayXi gaps(std::ranges::count_if(values, [](float one) { return std::isnan(one); }));
  for (int col = 0, found = 0; found < gaps.size(); ++col) {
    if (std::isnan(values[col])) gaps[found++] = col;
  }
  for (const int col : gaps) values[col] = Narrowed(means_[col]);
  if (gaps.size() == std::ssize(values)) return NoValues();
  if (precision_.empty()) return OkStatus();
  Eigen::VectorXd z(size);
  for (size_t col = 0; col < size; ++col) z[col] = Standardized(values[col], col);
  z(gaps).setZero();
  const Eigen::Map<const Eigen::MatrixXd> precision(precision_.data(), size, size);
  const Eigen::MatrixXd of_gaps = precision(Eigen::all, gaps);
  const Eigen::MatrixXd among_gaps = of_gaps(gaps, Eigen::all);
  const Eigen::VectorXd expected = -among_gaps.llt().solve(of_gaps.transpose() * z);
  for (Eigen::Index i = 0; i < expected.size(); ++i) {
    const double value = means_[gaps[i]] + deviations_[gaps[i]] * expected[i];
    if (std::isfinite(value)) values[gaps[i]] = Narrowed(value);  // A forged file may give NaN.
  }
  return OkStatus();
}

StatusOr<GapFiller> GapFiller::Load(size_t columns, SectionReader& reader) {
  GapFiller filler;
  LOWDIM_ASSIGN_OR_RETURN(filler.means_, reader.ReadList<double>("gaps.means"));
  LOWDIM_ASSIGN_OR_RETURN(filler.deviations_, reader.ReadList<double>("gaps.deviations"));
  LOWDIM_ASSIGN_OR_RETURN(filler.precision_, reader.ReadList<double>("gaps.precision"));
  const size_t correlated = columns <= kMostCorrelatedColumns ? columns : 0;
  if (filler.means_.size() != columns || filler.deviations_.size() != correlated ||
      filler.precision_.size() != correlated * correlated) {
    return reader.Damaged("does not fit the columns");
  }
  return filler;
}

void GapFiller::Save(SectionWriter& writer) const {
  writer.WriteList("gaps.means", means_);
  writer.WriteList("gaps.deviations", deviations_);
  writer.WriteList("gaps.precision", precision_);
}

}  // namespace lowdim
