#include "core/features/units.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/kernels.h"
#include "core/base/random.h"
#include "core/features/scaling.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {
namespace {

constexpr size_t kMostTableColumns = 64;

// Returns whether values of this size could span this range by rounding alone, even to six digits.
bool IsRoundingOf(double size, double range) {
  return range < std::min(0.01, 1e-5 * std::abs(size));
}

size_t CountDistinct(std::span<const double> sorted, double offset) {
  size_t count = 1;
  for (size_t i = 1; i < sorted.size(); ++i)
    count += Narrowed(sorted[i] - offset) != Narrowed(sorted[i - 1] - offset) ? 1 : 0;
  return count;
}

// Returns whether a sample of a column is one value but for rounding, which leaves only a few
// variants, and mostly the true one.
bool IsRoundedConstant(std::span<const double> sorted) {
  constexpr size_t kMostVariants = 9;
  const size_t variants = CountDistinct(sorted, sorted[0]);
  const size_t usual = std::ranges::count(sorted, sorted[sorted.size() / 2]);
  return variants > 1 && variants <= kMostVariants && 5 * usual >= 2 * sorted.size() &&
         2 * variants <= sorted.size() && IsRoundingOf(sorted[0], sorted.back() - sorted[0]);
}

bool AreUnitLength(MatrixView<float> rows) {
  for (size_t row = 0; row < rows.rows(); ++row) {
    double squared_length = 0;
    for (const double value : rows[row]) squared_length += value * value;
    if (std::abs(squared_length - 1) >= 0.01) return false;
  }
  return true;
}

// A narrow table is mostly zeros when it has indicator columns beside its measures.
bool AreLikeCounts(MatrixView<float> rows) {
  const size_t zeros = std::ranges::count(rows.values(), 0);
  return 2 * zeros > rows.values().size() && rows.cols() > kMostTableColumns / 2;
}

// A value that is farther than `reach` from `low` is wild.
struct InlierRange {
  double low = 0;
  double reach = INFINITY;
};

InlierRange BulkOf(MatrixView<float> rows, std::span<const RowId> sample, size_t col) {
  constexpr size_t kFewestRows = 10;
  constexpr double kWild = 50;
  std::vector<float> values(sample.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = rows[sample[i]][col];
  if (values.size() < kFewestRows) return {values[0]};
  const size_t trimmed = 1 + values.size() / 50;
  std::ranges::nth_element(values, values.begin() + trimmed);
  const double low = values[trimmed];
  std::ranges::nth_element(values, values.end() - 1 - trimmed);
  const double width = values[values.size() - 1 - trimmed] - low;
  // In a column that is nearly always the same, the exceptions are all that it says.
  return {low, width > 0 ? kWild * width : INFINITY};
}

// Treats a column that varies only by rounding as constant. A column that truly lies far from 0 has
// lost its offset by now, so it is not mistaken for one.
void FlattenRounding(std::span<ColumnSpread> spreads) {
  std::vector<double> ranges;
  for (const ColumnSpread& spread : spreads) ranges.push_back(spread.range);
  const double nearly_zero = std::min(1e-10, 1e-14 * MedianOfPositive(std::move(ranges)));
  for (ColumnSpread& spread : spreads) {
    if (IsRoundingOf(spread.mean, spread.range)) spread = {.mean = spread.mean};
    if (std::abs(spread.mean) + spread.range < nearly_zero) spread = {};
  }
}

bool DifferInUnits(std::span<const ColumnSpread> spreads, bool are_like_counts) {
  constexpr size_t kFewestOfEmbedding = 16;
  std::vector<double> widths;
  for (const ColumnSpread& spread : spreads) {
    if (spread.range > 0) widths.push_back(spread.range);
  }
  if (widths.empty()) return false;
  const auto [narrowest, widest] = std::ranges::minmax(widths);
  const auto quarter_are_under = [&](double most) {
    const size_t narrow = std::ranges::count_if(widths, [&](double width) { return width < most; });
    return 4 * narrow >= widths.size();
  };
  if (are_like_counts) return widest > 1000 * MedianOfPositive(widths);
  // Most measures are never negative, while nearly every column of an embedding can be.
  const size_t two_sided = std::ranges::count_if(spreads, &ColumnSpread::has_both_signs);
  if (widths.size() >= kFewestOfEmbedding && 10 * two_sided >= 9 * widths.size())
    return quarter_are_under(widest / 200);
  const bool has_dwarf = spreads.size() <= kMostTableColumns && narrowest < widest / 100;
  return quarter_are_under(widest / 20) || has_dwarf;
}

// Returns, for each row, the share of its nearest few that have its label. Copies do not count.
StatusOr<std::vector<double>> Agreement(MatrixView<float> rows,
                                        std::span<const std::string_view> labels,
                                        const Context& context) {
  constexpr size_t kNearest = 5;
  std::vector<double> shares(rows.rows());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.rows(), 32, [&](size_t begin, size_t end) {
    Matrix<float> table(end - begin, rows.rows());
    SquaredDistanceTable(rows.Slice(begin, end), rows, table.data(), table.cols());
    for (size_t i = begin; i < end; ++i) {
      NearestSet nearest(kNearest, Ties::kLowerRow);
      for (size_t j = 0; j < rows.rows(); ++j) {
        if (table[i - begin][j] > 0) nearest.Offer(table[i - begin][j], j);
      }
      for (const Neighbor& one : std::move(nearest).Take()) {
        shares[i] += labels[one.row] == labels[i] ? 1.0 / kNearest : 0;
      }
    }
  }));
  return shares;
}

// Returns how much standardising raises Agreement over a sample of the labelled rows, in standard
// errors. Returns 0 if the sample or the change is too small.
StatusOr<double> GainFromStandardizing(MatrixView<float> rows,
                                       std::span<const ColumnSpread> spreads,
                                       std::span<const Document> documents,
                                       const Context& context) {
  constexpr size_t kFewestRows = 30;
  constexpr double kLeastGain = 0.02;
  // The work grows as the square of the sample.
  const auto most_rows = std::clamp<size_t>(std::sqrt(2e8 / rows.cols()), 100, 1000);
  std::vector<RowId> sample = Random(0, RandomStream::kTuningSample).Permutation(rows.rows());
  std::erase_if(sample, [&](RowId row) { return documents[row].label.empty(); });
  sample.resize(std::min(sample.size(), most_rows));
  if (sample.size() < kFewestRows) return 0;
  std::vector<std::string_view> labels;
  labels.reserve(sample.size());
  for (const RowId row : sample) labels.emplace_back(documents[row].label);

  Matrix<float> raw = GatherRows(rows, sample);
  Matrix<float> standard(raw.rows(), raw.cols());
  const double widest = std::ranges::max(spreads, {}, &ColumnSpread::deviation).deviation;
  for (size_t i = 0; i < raw.values().size(); ++i) {
    const ColumnSpread& spread = spreads[i % raw.cols()];
    const double step = raw.data()[i] - spread.mean;
    raw.data()[i] = spread.deviation > 0 ? Narrowed(step / widest) : 0;
    standard.data()[i] = spread.deviation > 0 ? Narrowed(step / spread.deviation) : 0;
  }
  LOWDIM_ASSIGN_OR_RETURN(const auto before, Agreement(raw.view(), labels, context.Silent()));
  LOWDIM_ASSIGN_OR_RETURN(const auto after, Agreement(standard.view(), labels, context.Silent()));
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < sample.size(); ++i) {
    sum += after[i] - before[i];
    squares += std::pow(after[i] - before[i], 2);
  }
  return std::abs(sum) < kLeastGain * sample.size() ? 0 : sum / std::sqrt(squares);
}

}  // namespace

std::vector<double> FindOffsets(const InputList& vectors) {
  constexpr double kFarOut = 16;  // Nearer to 0, an offset would save under four bits.
  struct Span {
    size_t col;
    double low;
    double high;
  };
  const size_t columns = vectors[0].columns();
  std::vector<Span> far_out(columns);
  for (size_t col = 0; col < columns; ++col) far_out[col] = {col, INFINITY, -INFINITY};
  for (size_t row = 0; row < vectors.size() && !far_out.empty(); ++row) {
    const Input vector = vectors[row];
    for (Span& span : far_out) {
      span.low = std::min(span.low, vector.At(span.col));
      span.high = std::max(span.high, vector.At(span.col));
    }
    std::erase_if(far_out, [](const Span& span) {
      return std::abs(span.low) <= kFarOut * (span.high - span.low);
    });
  }
  std::vector<double> offsets(columns);
  for (const Span& span : far_out) offsets[span.col] = std::isinf(span.low) ? 0 : span.low;

  const std::vector<RowId> sample =
      Random(0, RandomStream::kTuningSample).Sample(vectors.size(), 256);
  std::vector<double> values;
  for (size_t col = 0; col < columns; ++col) {
    // Floats have been rounded already, so only doubles can gain from a second look.
    if (offsets[col] == 0 && vectors.precision() == Precision::kSingle) continue;
    values.clear();
    for (const RowId row : sample) values.push_back(vectors[row].At(col));
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) continue;
    std::ranges::sort(values);
    const double median = values[values.size() / 2];
    const size_t near = std::ranges::count_if(values, [&](double value) {
      return kFarOut * std::abs(value - median) < std::abs(median);
    });
    if (IsRoundedConstant(values)) {
      offsets[col] = 0;
    } else if (offsets[col] == 0 && 2 * near > values.size() &&
               CountDistinct(values, median) >= CountDistinct(values, 0)) {
      offsets[col] = median;  // The rest are strays, such as a 0 for an unknown time.
    }
  }
  return offsets;
}

std::vector<ColumnSpread> FindSpreads(MatrixView<float> rows) {
  struct Sums {
    InlierRange bulk;
    double count = 0;
    // Values are summed from the low end of the bulk, so that the variance does not cancel.
    double steps = 0;
    double squares = 0;
    double low = INFINITY;
    double high = -INFINITY;
  };
  const std::vector<RowId> sample =
      Random(0, RandomStream::kTuningSample).Sample(rows.rows(), 1024);
  std::vector<Sums> columns(rows.cols());
  for (size_t col = 0; col < rows.cols(); ++col) columns[col].bulk = BulkOf(rows, sample, col);
  for (size_t row = 0; row < rows.rows(); ++row) {
    for (size_t col = 0; col < rows.cols(); ++col) {
      Sums& sums = columns[col];
      const double step = rows[row][col] - sums.bulk.low;
      if (std::abs(step) > sums.bulk.reach) continue;
      ++sums.count;
      sums.steps += step;
      sums.squares += step * step;
      sums.low = std::min(sums.low, step);
      sums.high = std::max(sums.high, step);
    }
  }
  std::vector<ColumnSpread> spreads;
  spreads.reserve(columns.size());
  for (const Sums& sums : columns) {
    const double mean = sums.steps / sums.count;
    spreads.push_back(
        {.mean = sums.bulk.low + mean,
         .deviation = std::sqrt(std::max(0.0, sums.squares / sums.count - mean * mean)),
         .range = sums.high - sums.low,
         .has_both_signs = sums.bulk.low + sums.low < 0 && sums.bulk.low + sums.high > 0});
  }
  FlattenRounding(spreads);
  return spreads;
}

double MedianOfPositive(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !(value > 0); });
  if (values.empty()) return 0;
  const auto middle = values.begin() + values.size() / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

StatusOr<ColumnScaling> ChooseScaling(MatrixView<float> rows, std::span<const Document> documents,
                                      const Context& context) {
  constexpr size_t kSampleRows = 2048;
  const Matrix<float> sample =
      GatherRows(rows, Random(0, RandomStream::kTuningSample).Sample(rows.rows(), kSampleRows));
  if (AreUnitLength(sample.view())) return ColumnScaling::kNone;
  const bool are_like_counts = AreLikeCounts(sample.view());
  const std::vector<ColumnSpread> spreads = FindSpreads(sample.view());
  LOWDIM_ASSIGN_OR_RETURN(const double gain,
                          GainFromStandardizing(rows, spreads, documents, context));
  const double clear = are_like_counts ? 4 : 2;  // The threshold is in standard errors.
  const bool standardizes =
      std::abs(gain) > clear ? gain > 0 : DifferInUnits(spreads, are_like_counts);
  return standardizes ? ColumnScaling::kStandard : ColumnScaling::kNone;
}

}  // namespace lowdim
