#include "core/features/repeats.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "core/features/table/row.h"

namespace lowdim {
namespace {

// Each group lists the positions of one distinct input.
using InputGroups = std::vector<std::vector<size_t>>;

InputGroups GroupEqualInputs(std::span<const Input> inputs) {
  InputGroups groups;
  std::unordered_map<std::string_view, size_t> place_of;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [known, is_new] = place_of.try_emplace(inputs[i].bytes(), groups.size());
    (is_new ? groups.emplace_back() : groups[known->second]).push_back(i);
  }
  return groups;
}

bool CopiesOftenDisagree(const InputGroups& groups, std::span<const std::string_view> labels) {
  size_t copies = 0;
  size_t outvoted = 0;
  for (const std::vector<size_t>& group : groups) {
    if (group.size() < 2) continue;
    std::map<std::string_view, size_t> votes;
    size_t labelled = 0;
    size_t most = 0;
    for (const size_t i : group) {
      if (labels[i].empty()) continue;
      ++labelled;
      most = std::max(most, ++votes[labels[i]]);
    }
    copies += labelled;
    outvoted += labelled - most;
  }
  return outvoted >= std::max<size_t>(5, copies / 20);
}

// This counts the inputs that have each non-zero value.
using ValueCounts = std::map<double, double>;

// Returns the chance that two inputs agree in a column, or 0 if it is a measurement.
double ChanceOfAgreeing(const ValueCounts& counts, size_t distinct, double inputs) {
  double zeros = inputs;
  double pairs = 0;
  bool are_whole = true;
  for (const auto& [value, count] : counts) {
    zeros -= count;
    pairs += count * count;
    are_whole &= value == std::round(value);
  }
  // Whole numbers that all differ are still few if they lie close together, as ages do.
  constexpr size_t kFewValues = 20;
  const bool is_measurement =
      counts.size() > kFewValues && 10 * counts.size() > 9 * distinct &&
      !(are_whole && counts.rbegin()->first - counts.begin()->first < 2.0 * counts.size());
  return is_measurement ? 0 : (pairs + zeros * zeros) / (inputs * inputs);
}

bool ColumnsExplainCopies(std::span<const Input> inputs, const InputGroups& groups,
                          bool is_sparse) {
  constexpr double kMostExcess = 4;
  double observed = 0;
  for (const auto& group : groups) observed += std::pow(1.0 * group.size() / inputs.size(), 2);
  // Both chances count an input as its own copy, which says nothing. That part is taken out.
  const double own = 1.0 / inputs.size();
  double expected = 1;
  const auto still_explains = [&](const ValueCounts& counts) {
    expected *= ChanceOfAgreeing(counts, groups.size(), inputs.size());
    return kMostExcess * expected >= observed - own;
  };
  if (is_sparse) {
    constexpr size_t kMostColumns = 4096;  // Rows with more columns are bags of words or the like.
    std::map<uint32_t, ValueCounts> columns;
    for (const auto& group : groups) {
      for (const auto& [col, value] : inputs[group[0]].sparse()) {
        if (value != 0) columns[col][value] += group.size();
      }
      if (columns.size() > kMostColumns) return false;
    }
    return std::ranges::all_of(columns, still_explains,
                               [](const auto& one) -> auto& { return one.second; });
  }
  for (size_t col = 0; col < inputs[0].columns(); ++col) {
    ValueCounts counts;
    for (const auto& group : groups) {
      const double value = inputs[group[0]].At(col);
      counts[std::isnan(value) ? INFINITY : value] += group.size();
    }
    counts.erase(0);
    if (!still_explains(counts)) return false;
  }
  return true;
}

// Each word stands for a number of its own.
InputList AsNumbers(const InputList& rows) {
  InputList vectors;
  std::unordered_map<std::string_view, double> number_of;
  std::vector<double> numbers;
  for (size_t row = 0; row < rows.size(); ++row) {
    numbers.clear();
    for (const Cell& cell : ReadCells(rows[row].bytes()).value_or(std::vector<Cell>())) {
      const auto* word = std::get_if<std::string_view>(&cell);
      const auto* number = std::get_if<double>(&cell);
      if (word != nullptr) number = &number_of.try_emplace(*word, number_of.size()).first->second;
      numbers.push_back(number != nullptr ? *number : NAN);
    }
    vectors.Add(Input::OfDoubles(numbers));
  }
  return vectors;
}

}  // namespace

std::vector<bool> FindChanceRepeats(const InputList& inputs,
                                    std::span<const std::string_view> labels,
                                    FeatureTraits traits) {
  if (inputs.kind() == InputKind::kTable)
    return FindChanceRepeats(AsNumbers(inputs), labels, traits);
  std::vector<Input> views(inputs.size());
  for (size_t i = 0; i < views.size(); ++i) views[i] = inputs[i];
  return FindChanceRepeats(views, labels, traits);
}

std::vector<bool> FindChanceRepeats(std::span<const Input> inputs,
                                    std::span<const std::string_view> labels,
                                    FeatureTraits traits) {
  std::vector<bool> by_chance(inputs.size());
  const InputGroups groups = GroupEqualInputs(inputs);
  if (groups.size() == inputs.size()) return by_chance;
  const bool are_all =
      CopiesOftenDisagree(groups, labels) ||
      (traits.has_own_units && ColumnsExplainCopies(inputs, groups, traits.is_sparse));
  const size_t fewest = are_all ? 2 : std::max<size_t>(20, inputs.size() / 20);
  for (const std::vector<size_t>& group : groups) {
    for (const size_t i : group) by_chance[i] = group.size() >= fewest;
  }
  return by_chance;
}

}  // namespace lowdim
