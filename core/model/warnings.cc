#include "core/model/warnings.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/base/column_moments.h"
#include "core/base/groups.h"
#include "core/features/names.h"

namespace lowdim {
namespace {

// Swiss rolls score above 0.99 when they are unrolled, and up to about 0.965 when they are folded.
constexpr double kPoorTrustworthiness = 0.97;

void WarnOfADominantColumn(FeatureRows rows, std::vector<std::string>& warnings) {
  constexpr double kDominantRatio = 100;
  std::vector<double> variances = FindColumnMoments(rows).variances;
  const size_t widest = std::ranges::max_element(variances) - variances.begin();
  const double its_own = std::exchange(variances[widest], 0);
  const double of_the_rest = std::reduce(variances.begin(), variances.end());
  if (of_the_rest == 0 || its_own < kDominantRatio * kDominantRatio * of_the_rest) return;
  warnings.push_back(fmt::format(
      "Feature {} of {} varies {:.3g} times as much as all others together, so distances may see "
      "little else. Look for a stray value in it, or use standard scaling if it has another unit.",
      widest + 1, rows.cols(), std::sqrt(its_own / of_the_rest)));
}

// Indicators and ratings are whole numbers too, but their totals are small.
void WarnOfCounts(const TrainingSet& set, std::vector<std::string>& warnings) {
  constexpr double kLeastMeanTotal = 300;
  constexpr double kLeastTop = 20;
  double total = 0;
  double top = 0;
  for (const SparseEntry& entry : set.rows.sparse().entries()) {
    const double count = entry.value / set.scale;
    if (count < 0 || count != std::floor(count)) return;
    total += count;
    top = std::max(top, count);
  }
  if (top < kLeastTop || total < kLeastMeanTotal * set.rows.rows() ||
      total > top / 10 * set.rows.sparse().entries().size())
    return;
  warnings.emplace_back(
      "The values look like counts, so distances may see little but each row's total and its "
      "largest values. If they are, fit with the setting counts.");
}

void WarnOfLookalikeLabels(const TrainingSet& set, std::vector<std::string>& warnings) {
  std::unordered_map<std::string, std::string_view> first_spelling;
  for (const std::string& label : set.classes) {
    const auto [known, is_new] = first_spelling.try_emplace(LookalikeKey(label), label);
    if (is_new) continue;
    warnings.push_back(
        fmt::format("The labels {} and {} differ only in letter case, Unicode form or a full stop, "
                    "and count as two classes.",
                    Quoted(known->second), Quoted(label)));
    return;
  }
}

void WarnOfMeasuredLabels(const TrainingSet& set, size_t rows, std::vector<std::string>& warnings) {
  constexpr size_t kFewestClasses = 50;
  const auto is_number = [](const std::string& label) {
    return label.find_first_not_of("0123456789.-+e") == std::string::npos;
  };
  if (set.classes.size() < std::max(kFewestClasses, rows / 3) ||
      !std::ranges::all_of(set.classes, is_number))
    return;
  warnings.push_back(fmt::format(
      "The labels are {} different numbers in {} rows. Each is a class of its own, so if they are "
      "measurements, group them into ranges first.",
      set.classes.size(), rows));
}

void WarnOfUnsampledClasses(const TrainingSet& set, const Placements& placements,
                            std::vector<std::string>& warnings) {
  std::set<std::string_view> missing;
  for (size_t i = 0; i < placements.documents.size(); ++i) {
    const std::string& label = placements.documents[i].label;
    if (placements.row_of[i] != kNone && !label.empty() &&
        !std::ranges::binary_search(set.classes, label)) {
      missing.insert(label);
    }
  }
  if (missing.empty()) return;
  warnings.push_back(
      fmt::format("The map has not learnt the classes that its sample missed: {} in all, such as "
                  "{}. Train on more rows.",
                  missing.size(), Quoted(*missing.begin())));
}

// Such a document sets the scale of any picture, and all others then look like one dot.
void WarnOfAWildDocument(const Placements& placements, std::vector<std::string>& warnings) {
  constexpr size_t kFewestDocuments = 20;
  constexpr double kShareOfVariance = 0.9;
  const MatrixView<float> points = placements.coordinates.view();
  if (points.rows() < kFewestDocuments) return;
  const std::vector<double> means = FindColumnMoments(points).means;
  std::vector<double> squares(points.rows());
  for (size_t i = 0; i < points.rows(); ++i) {
    for (size_t axis = 0; axis < means.size() && placements.row_of[i] != kNone; ++axis)
      squares[i] += (points[i][axis] - means[axis]) * (points[i][axis] - means[axis]);
  }
  const auto farthest = std::ranges::max_element(squares);
  if (*farthest <= kShareOfVariance * std::reduce(squares.begin(), squares.end())) return;
  warnings.push_back(
      fmt::format("The document with ID {} lies so far out in the map that all others look like "
                  "one dot. If it is a mistake, delete it and refit.",
                  Quoted(placements.documents[farthest - squares.begin()].id)));
}

}  // namespace

void AddWarnings(const TrainingSet& set, const Placements& placements, const CorpusRules& rules,
                 std::string_view advice, FitReport& report) {
  if (set.traits.is_table()) WarnOfADominantColumn(set.rows, report.warnings);
  if (set.traits.is_sparse && set.traits.has_own_units) WarnOfCounts(set, report.warnings);
  WarnOfAWildDocument(placements, report.warnings);
  WarnOfLookalikeLabels(set, report.warnings);
  WarnOfMeasuredLabels(set, report.rows, report.warnings);
  if (report.spec.Traits().uses_labels) WarnOfUnsampledClasses(set, placements, report.warnings);
  if (report.unplaced_rows > 0) {
    const size_t first = std::ranges::find(placements.row_of, kNone) - placements.row_of.begin();
    const std::string_view reason =
        rules.traits.columns_are_terms
            ? "Texts with no word of the vocabulary were kept out of the map, though "
              "Search and Classify still use them"
        : rules.has_terms
            ? "Texts with no vector, or a vector of zeros, were kept out of the map, and only a "
              "search by words finds them"
        : report.spec.features.counts
            ? "Rows with no counts were kept out of the map, and no query will find them"
        : rules.input_metric == Metric::kCosine
            ? "Zero vectors have no direction under cosine distance, so they were "
              "kept out of the map and no query will find them"
            : "Rows with only gaps were kept out of the map, and no query will find them";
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
        "In one dimension the cosine tells only the sign, so embedding mode will see mostly "
        "ties. Set the output metric to Euclidean.");
  }
  if (!advice.empty() && report.quality.trustworthiness < kPoorTrustworthiness) {
    report.warnings.push_back(
        fmt::format("The map is poor: many rows that lie close in it are far apart in the input "
                    "(trustworthiness {:.3f}, neighbours kept {:.0f}%). Classify and Search do not "
                    "use it unless asked to. {}",
                    report.quality.trustworthiness, 100 * report.quality.neighbors_kept, advice));
  }
}

}  // namespace lowdim
