#include "core/selection/measure.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace lowdim {

std::string_view NameOf(Measure measure) {
  constexpr std::array kNames = {"accuracy",
                                 "precision",
                                 "nDCG",
                                 "recall",
                                 "reconstruction error",
                                 "shape",
                                 "unfolding",
                                 "trustworthiness",
                                 "continuity",
                                 "neighbour recall"};
  return kNames[static_cast<size_t>(measure)];
}

Estimate Summarize(Measure measure, const Marks& marks) {
  if (measure == Measure::kReconstructionError) return EstimateMean(marks, {.low = 0});
  const bool is_correlation = measure == Measure::kShape || measure == Measure::kUnfolding;
  return EstimateMean(marks, {is_correlation ? -1.0 : 0.0, 1});
}

size_t CountScored(const Marks& marks) {
  return std::ranges::count_if(marks, [](double mark) { return !std::isnan(mark); });
}

bool TestSet::has_labels() const {
  return std::ranges::any_of(records.documents,
                             [](const Document& one) { return !one.label.empty(); });
}

bool TestSet::has_judgements() const {
  return std::ranges::any_of(grades, [](const Grades& one) { return !one.empty(); });
}

}  // namespace lowdim
