#pragma once

#include <string>
#include <vector>

#include "lowdim/v1/findings.pb.h"
#include "server/pictures/legend.h"
#include "server/pictures/score_chart.h"

namespace lowdim::server {

// A picture of a comparison: its verdict, its best maps side by side, and its scores against k and
// the dimension. The messages must outlive it.
class ComparisonSheet {
 public:
  ComparisonSheet(std::string title, const v1::Comparison& comparison, const v1::Sketches& sketches,
                  int width);

  int height() const;
  void Draw(Canvas& canvas) const;

 private:
  void DrawMap(const v1::Sketch& sketch, Box cell, Canvas& canvas) const;
  double MapsTop() const;
  double MapsHeight() const;
  double CellWidth() const;

  std::string title_;
  const v1::Comparison& comparison_;
  const v1::Sketches& sketches_;
  double width_;  // Between the margins.
  size_t columns_;
  std::vector<std::string> verdict_;  // In lines.
  Legend legend_;
  LegendLayout legend_layout_;
  std::vector<ScoreChart> charts_;
};

}  // namespace lowdim::server
