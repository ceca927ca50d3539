#include "client/cli/input/table/model_columns.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr size_t kNoColumn = SIZE_MAX;
constexpr const char* kUnnamed = "column ";

// pandas numbers the columns of a frame that was made from an array.
bool AreOnlyNumbers(const std::vector<std::string>& names) {
  return std::ranges::all_of(names, [](const std::string& name) {
    return std::ranges::all_of(absl::StripPrefix(name, kUnnamed), absl::ascii_isdigit);
  });
}

[[noreturn]] void RefuseTwinColumns(const std::string& name) {
  throw Failure("two columns are named {}; rename one, or leave it out with --ignore-columns",
                Quoted(name));
}

// Gives each of the model's names that has no column yet an unused one whose name has the same key.
template <typename KeyOf>
void MatchNames(const std::vector<std::string>& names, const std::vector<std::string>& model_names,
                const KeyOf& key_of, std::set<size_t>& unused, std::vector<size_t>& matches) {
  std::multimap<std::string, size_t> columns;
  for (const size_t col : unused) columns.emplace(key_of(names[col]), col);
  std::set<std::string> matched;
  for (size_t place = 0; place < matches.size(); ++place) {
    if (matches[place] != kNoColumn) continue;
    const auto [first, last] = columns.equal_range(key_of(model_names[place]));
    if (first == last) continue;
    matches[place] = first->second;
    matched.insert(first->first);
    unused.erase(first->second);
    columns.erase(first);
  }
  for (const auto& [key, col] : columns) {
    if (matched.contains(key)) RefuseTwinColumns(names[col]);
  }
}

}  // namespace

std::vector<size_t> ChooseValueColumns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& model_names,
                                       std::vector<Role>& roles) {
  std::vector<size_t> in_order;
  for (size_t col = 0; col < roles.size(); ++col) {
    if (IsOfInput(roles[col])) in_order.push_back(col);
  }
  if (names.empty() || model_names.empty()) return in_order;
  // Exact matches come first, since a model may have both an "x" and an "X".
  std::set<size_t> unused(in_order.begin(), in_order.end());
  std::vector<size_t> matches(model_names.size(), kNoColumn);
  MatchNames(names, model_names, std::identity(), unused, matches);
  MatchNames(
      names, model_names, [](const std::string& name) { return absl::AsciiStrToLower(name); },
      unused, matches);
  if (const auto gap = std::ranges::find(matches, kNoColumn); gap != matches.end()) {
    const std::string missing = Quoted(model_names[gap - matches.begin()]);
    if (unused.size() < in_order.size()) {
      throw Failure(
          "the header has some of the model's columns, but not {}; rename the column that holds it",
          missing);
    }
    if (AreOnlyNumbers(model_names)) return in_order;
    throw Failure(
        "the header has none of the model's columns, such as {}; if they stand in the model's "
        "order, pass --by-position",
        missing);
  }
  for (const size_t col : unused) roles[col] = Role::kIgnored;
  return matches;
}

std::vector<std::pair<size_t, const v1::Column*>> MatchTable(const std::vector<std::string>& names,
                                                             const ExpectedInput& expected,
                                                             std::vector<Role>& roles) {
  std::vector<const v1::Column*> all;
  std::vector<const v1::Column*> features;
  std::map<std::string_view, const v1::Column*> others;
  for (const v1::Column& column : expected.table) {
    all.push_back(&column);
    if (IsFeature(column)) features.push_back(&column);
    if (!IsFeature(column) && !expected.is_query) others[column.name()] = &column;
  }
  // A column with no name in the header was sent under its number.
  std::vector<std::string> spelt = names;
  for (size_t col = 0; col < spelt.size(); ++col) {
    if (spelt[col].empty()) spelt[col] = NameOfUnnamed(col);
  }
  const std::vector<Role> before = roles;
  const std::vector<size_t> chosen = ChooseValueColumns(spelt, expected.column_names, roles);
  if (chosen.size() != features.size() && chosen.size() != all.size()) {
    throw Failure("it has {} to take in order, and this model takes {}",
                  Counted(chosen.size(), "column"), features.size());
  }
  std::vector<std::pair<size_t, const v1::Column*>> matches;
  matches.reserve(spelt.size());
  for (size_t i = 0; i < chosen.size(); ++i)
    matches.emplace_back(chosen[i], (chosen.size() == all.size() ? all : features)[i]);
  for (size_t col = 0; col < spelt.size(); ++col) {
    if (roles[col] == before[col] || !others.contains(spelt[col])) continue;
    roles[col] = Role::kValue;
    matches.emplace_back(col, others.extract(spelt[col]).mapped());
  }
  return matches;
}

std::string NameOfUnnamed(size_t col) { return kUnnamed + std::to_string(col + 1); }

void CheckNamesDiffer(const std::vector<std::string>& names, const std::vector<Role>& roles,
                      bool (*is_wanted)(Role)) {
  std::set<std::string_view> seen;
  for (size_t col = 0; col < names.size(); ++col) {
    if (is_wanted(roles[col]) && !names[col].empty() && !seen.insert(names[col]).second)
      RefuseTwinColumns(names[col]);
  }
}

}  // namespace lowdim::cli
