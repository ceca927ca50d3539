#include "core/model/warnings.h"

#include <algorithm>

#include "core/base/groups.h"

namespace lowdim {
namespace {

// Swiss rolls score above 0.99 when they are unrolled, and up to about 0.965 when they are folded.
constexpr double kPoorTrustworthiness = 0.97;

}  // namespace

void AddWarnings(const Placements& placements, const CorpusRules& rules, std::string_view advice,
                 FitReport& report) {
  if (report.unplaced_rows > 0) {
    const size_t first = std::ranges::find(placements.row_of, kNone) - placements.row_of.begin();
    const std::string_view reason =
        rules.holds_texts() ? "Texts with no word of the vocabulary were kept out of the map, so "
                              "only input and hybrid search can find them"
                            : "Zero vectors have no direction under cosine distance, so they were "
                              "kept out of the map and no query will find them";
    report.warnings.push_back(fmt::format("{}: {} in all, the first with ID {}.", reason,
                                          report.unplaced_rows,
                                          Quoted(placements.documents[first].id)));
  }
  if (rules.dim > rules.features) {
    report.warnings.push_back(
        fmt::format("The map has more dimensions ({}) than the inputs ({}), so it reduces nothing.",
                    rules.dim, rules.features));
  }
  if (rules.dim == 1 && rules.output_metric == Metric::kCosine) {
    report.warnings.emplace_back(
        "In one dimension the cosine tells only the sign, so Classify and Search will see mostly "
        "ties. Set the output metric to Euclidean.");
  }
  if (!advice.empty() && report.quality.trustworthiness < kPoorTrustworthiness) {
    report.warnings.push_back(
        fmt::format("The map is poor: many rows that lie close in it are far apart in the input "
                    "(trustworthiness {:.3f}, neighbours kept {:.0f}%). {}",
                    report.quality.trustworthiness, 100 * report.quality.neighbors_kept, advice));
  }
}

}  // namespace lowdim
