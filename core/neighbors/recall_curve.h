#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/neighbors/neighbor.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// How the recall of a beam search grows with its width, measured on sampled queries.
//
// Misses gather in few queries, so a sample's mean promises too much. Each recall here is the low
// end of its confidence interval, two standard errors below the mean.
class RecallCurve {
 public:
  // The curve is measured for this many neighbours.
  static constexpr size_t kCount = 10;
  // This width stands for a scan of all rows.
  static constexpr size_t kScan = size_t{1} << 40;

  using Search = std::function<std::vector<Neighbor>(size_t query, size_t width)>;
  struct Range {
    size_t narrowest;
    size_t widest;
    double enough;  // Wider searches are not tried once this recall is reached.
  };

  // `truth` has each query's exact neighbours.
  static StatusOr<RecallCurve> Measure(MatrixView<Neighbor> truth, const Range& range,
                                       const Search& search, const Context& context);
  static StatusOr<RecallCurve> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  // Returns the least width that has this recall, or kScan if none was seen to.
  size_t WidthFor(double recall) const;

 private:
  // Both lists ascend.
  std::vector<uint32_t> widths_;
  std::vector<float> recalls_;
};

}  // namespace lowdim
