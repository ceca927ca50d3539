#include "core/neighbors/recall_curve.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/exact_search.h"

namespace lowdim {
namespace {

double LowEndOfMean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return mean - 2 * std::sqrt(squares) / count;
}

}  // namespace

StatusOr<RecallCurve> RecallCurve::Measure(MatrixView<Neighbor> truth, const Range& range,
                                           const Search& search, const Context& context) {
  RecallCurve curve;
  std::vector<double> recalls(truth.rows());
  for (size_t width = range.narrowest; width <= std::max(range.narrowest, range.widest);
       width += std::max<size_t>(1, width * 2 / 5)) {
    LOWDIM_RETURN_IF_ERROR(context.ParallelFor(truth.rows(), 4, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) recalls[i] = Recall(search(i, width), truth[i]);
    }));
    const auto recall = static_cast<float>(LowEndOfMean(recalls));
    if (!curve.recalls_.empty() && recall <= curve.recalls_.back()) continue;
    curve.widths_.push_back(width);
    curve.recalls_.push_back(recall);
    if (recall >= range.enough) break;
  }
  return curve;
}

StatusOr<RecallCurve> RecallCurve::Load(SectionReader& reader) {
  RecallCurve curve;
  LOWDIM_ASSIGN_OR_RETURN(curve.widths_, reader.ReadList<uint32_t>("hnsw.widths"));
  LOWDIM_ASSIGN_OR_RETURN(curve.recalls_, reader.ReadList<float>("hnsw.recalls"));
  if (curve.widths_.size() != curve.recalls_.size() || !std::ranges::is_sorted(curve.widths_) ||
      !std::ranges::is_sorted(curve.recalls_)) {
    return reader.Damaged("does not rise with the widths");
  }
  return curve;
}

void RecallCurve::Save(SectionWriter& writer) const {
  writer.WriteList("hnsw.widths", widths_);
  writer.WriteList("hnsw.recalls", recalls_);
}

size_t RecallCurve::WidthFor(double recall) const {
  const size_t above = std::ranges::lower_bound(recalls_, recall) - recalls_.begin();
  if (above == recalls_.size()) return kScan;
  if (above == 0) return widths_[0];
  // Recall gains less and less, so the straight line between two points lies on the safe side.
  const double share = (recall - recalls_[above - 1]) / (recalls_[above] - recalls_[above - 1]);
  return widths_[above - 1] +
         static_cast<size_t>(std::ceil(share * (widths_[above] - widths_[above - 1])));
}

}  // namespace lowdim
