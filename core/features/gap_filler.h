// Fills the gaps of a vector, which are NaN, with what its other values predict.
//
// Let z be the vector in standard units, split into its gaps g and its known values k, and let P be
// the inverse of the columns' correlation matrix. If the rows were Gaussian, the expected gaps
// would be
//
//   z_g = -inverse(P_gg) P_gk z_k.
//
// That is the least-squares regression of each gap on the known values, for any pattern of gaps and
// from one stored matrix. A ridge on the correlations keeps it sound when the rows are few. With
// many columns P would be too costly, and a gap gets its column's mean.
#pragma once

#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/base/status.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// It is immutable, and so thread-safe.
class GapFiller {
 public:
  static constexpr size_t kMostCorrelatedColumns = 128;

  // The rows may have gaps themselves.
  static GapFiller Fit(MatrixView<float> rows);
  static StatusOr<GapFiller> Load(size_t columns, SectionReader& reader);
  void Save(SectionWriter& writer) const;

  // Fails if the vector has only gaps, though it then holds the means.
  Status Fill(std::span<float> values) const;

 private:
  void Correlate(MatrixView<float> filled);
  // Returns a value in standard units. A wild one is cut short, so that it spoils no other column.
  double Standardized(float value, size_t col) const;

  std::vector<double> means_;
  // These are empty if the columns are too many.
  std::vector<double> deviations_;
  std::vector<double> precision_;  // This is P, row by row.
};

}  // namespace lowdim
