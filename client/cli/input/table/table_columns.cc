#include "client/cli/input/table/table_columns.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>

#include "client/cli/failure.h"
#include "client/cli/text.h"
#include "proto/tables/cells.h"
#include "proto/tables/columns.h"

namespace lowdim::cli {
namespace {

bool IsPosition(const std::string& column) {
  return EqualsIgnoringCase(column, "first") || EqualsIgnoringCase(column, "last") ||
         column.find_first_not_of("0123456789") == std::string::npos;
}

// An exact match wins over one in another letter case.
std::vector<size_t> ColumnsNamed(const std::vector<std::string>& names, const std::string& name) {
  const bool has_exact = std::ranges::count(names, name) > 0;
  std::vector<size_t> found;
  for (size_t col = 0; col < names.size(); ++col) {
    if (has_exact ? names[col] == name : EqualsIgnoringCase(names[col], name)) found.push_back(col);
  }
  return found;
}

size_t FirstFilled(std::span<const ColumnKind> columns) {
  return std::ranges::find_if(columns, [](ColumnKind kind) { return kind != ColumnKind::kBlank; }) -
         columns.begin();
}

size_t FindColumn(const std::string& column, std::string_view flag,
                  std::span<const ColumnKind> columns, const std::vector<std::string>& names) {
  const std::vector<size_t> named = ColumnsNamed(names, column);
  if (named.size() > 1) {
    throw Failure("{}: {} columns are named {}; give the number of one", flag, named.size(),
                  Quoted(column));
  }
  if (!named.empty()) return named[0];
  if (columns.empty()) throw Failure("{}: there is no column {}", flag, Quoted(column));
  if (EqualsIgnoringCase(column, "first")) return FirstFilled(columns);
  if (EqualsIgnoringCase(column, "last")) return columns.size() - 1;
  if (size_t number = 0;
      absl::SimpleAtoi(column, &number) && number >= 1 && number <= columns.size()) {
    return number - 1;
  }
  constexpr size_t kNamesShown = 12;
  std::string choices;
  for (size_t col = 0; col < std::min(names.size(), kNamesShown); ++col)
    choices += Quoted(names[col]) + ", ";
  throw Failure("{}: there is no column {}; give {}{}first, last, or a number from 1 to {}", flag,
                Quoted(column), choices, names.size() > kNamesShown ? "..., " : "", columns.size());
}

std::vector<double> NumbersOf(const ColumnSample& sample) {
  std::vector<double> numbers = sample.numbers;
  for (const std::string_view cell : sample.cells)
    numbers.push_back(tables::ParseNumber(cell).value_or(NAN));
  return numbers;
}

bool HasRepeats(const ColumnSample& sample) {
  std::set<double> numbers;
  for (const double number : sample.numbers) {
    if (std::abs(number) < 0x1p53 && !numbers.insert(number).second) return true;
  }
  return std::set(sample.cells.begin(), sample.cells.end()).size() < sample.cells.size();
}

// Returns whether the cells are 0, 1, 2 and so on, or 1, 2, 3.
bool AreRowNumbers(const ColumnSample& sample) {
  const std::vector<double> numbers = NumbersOf(sample);
  const auto skips = [](double number, double next) { return next != number + 1; };
  return !numbers.empty() && (numbers[0] == 0 || numbers[0] == 1) &&
         std::ranges::adjacent_find(numbers, skips) == numbers.end();
}

class RoleAssigner {
 public:
  RoleAssigner(const TableLayout& layout, const TableOptions& options,
               const ExpectedInput& expected)
      : layout_(layout), options_(options), expected_(expected), roles_(layout.columns.size()) {}

  std::vector<Role> Assign(std::span<const ColumnSample> samples, bool has_own_input) {
    FollowOptions();
    has_own_input = has_own_input || !options_.text_column.empty();
    has_own_input = FindVectors(samples, has_own_input) || has_own_input;
    if (!has_own_input) FollowModel();
    FollowConventions(samples, has_own_input);
    std::vector<Role> roles;
    for (size_t col = 0; col < roles_.size(); ++col) {
      const bool is_beside = has_own_input || samples[col].form == ColumnForm::kTags;
      const Role role = roles_[col].value_or(is_beside ? RoleBesideInputs(col) : Role::kValue);
      if (has_own_input && IsOfInput(role)) {
        throw Failure("{} applies to a table of features, not of texts or vectors",
                      role == Role::kFeature ? "--feature-columns" : "--category-columns");
      }
      roles.push_back(role == Role::kMetadata && expected_.is_query ? Role::kIgnored : role);
    }
    if (!has_own_input && std::ranges::none_of(roles, IsOfInput))
      throw Failure("no column is left for the vectors");
    return roles;
  }

 private:
  bool HasName(size_t col) const { return !layout_.names.empty() && !layout_.names[col].empty(); }

  void Follow(const std::string& column, std::string_view flag, Role role) {
    if (column.empty()) return;
    const size_t col = FindColumn(column, flag, layout_.columns, layout_.names);
    if (roles_[col].value_or(role) != role)
      throw Failure("{}: another flag already names column {}", flag, col + 1);
    if (role == Role::kMetadata && !HasName(col))
      throw Failure("{}: column {} needs a name in a header, to be its key", flag, col + 1);
    roles_[col] = role;
  }

  void FollowOptions() {
    Follow(options_.text_column, "--text-column", Role::kText);
    Follow(options_.label_column, "--label-column", Role::kLabel);
    Follow(options_.id_column, "--id-column", Role::kId);
    for (const std::string& column : options_.ignored_columns)
      Follow(column, "--ignore-columns", Role::kIgnored);
    for (const std::string& column : options_.metadata_columns)
      Follow(column, "--metadata-columns", Role::kMetadata);
    for (const std::string& column : options_.feature_columns)
      Follow(column, "--feature-columns", Role::kFeature);
    for (const std::string& column : options_.category_columns)
      Follow(column, "--category-columns", Role::kCategory);
  }

  // What was a feature in the fit is one now, whatever it looks like.
  void FollowModel() {
    if (options_.by_position) return;
    const std::set<std::string_view> features(expected_.column_names.begin(),
                                              expected_.column_names.end());
    for (size_t col = 0; col < roles_.size(); ++col) {
      if (!roles_[col] && HasName(col) && features.contains(layout_.names[col]))
        roles_[col] = Role::kFeature;
    }
  }

  // A column such as "id" does not become a value: if another has its role, it is ignored.
  void Presume(size_t col, Role role) {
    if (!roles_[col]) roles_[col] = std::ranges::count(roles_, role) == 0 ? role : Role::kIgnored;
  }

  void FollowConventions(std::span<const ColumnSample> samples, bool has_own_input) {
    for (size_t col = 0; col < roles_.size(); ++col) {
      if (layout_.columns[col] == ColumnKind::kBlank && !roles_[col]) roles_[col] = Role::kBlank;
    }
    for (const auto& [name, role] : {std::pair(expected_.label_column, Role::kLabel),
                                     std::pair(expected_.id_column, Role::kId)}) {
      if (name.empty() || tables::IsNameOfRowNames(name)) continue;
      for (const size_t col : ColumnsNamed(layout_.names, name)) Presume(col, role);
    }
    for (const size_t col : ColumnsNamed(layout_.names, "label")) Presume(col, Role::kLabel);
    const bool is_for_fit = expected_.kind == v1::INPUT_KIND_UNSPECIFIED;
    for (const size_t col : ColumnsNamed(layout_.names, "id")) {
      // In a table with several rows for each subject, the subject's ID is no row's.
      const bool is_of_subjects =
          is_for_fit && !has_own_input && HasRepeats(samples[col]) && !HasGaps(samples[col]);
      if ((is_of_subjects || layout_.has_row_names) && !roles_[col]) roles_[col] = Role::kMetadata;
      Presume(col, Role::kId);
    }
    for (size_t col = 0; col < roles_.size(); ++col) {
      if (samples[col].is_index && !HasRepeats(samples[col])) Presume(col, Role::kId);
    }
    const size_t first = FirstFilled(layout_.columns);
    if (first >= layout_.names.size() || !tables::IsNameOfRowNames(layout_.names[first]) ||
        roles_[first]) {
      return;
    }
    Presume(first, layout_.labels_first ? Role::kLabel : Role::kId);
    if (roles_[first] == Role::kId && !is_for_fit && !expected_.is_query &&
        AreRowNumbers(samples[first])) {
      throw Failure(
          "its first column only numbers the rows, and as IDs would replace the first documents; "
          "if that is meant, pass --id-column first");
    }
  }

  // Returns whether a column of lists holds the inputs. Any other such column is left out.
  bool FindVectors(std::span<const ColumnSample> samples, bool has_own_input) {
    std::vector<size_t> named;
    std::vector<size_t> others;
    for (size_t col = 0; col < roles_.size(); ++col) {
      if (samples[col].form != ColumnForm::kVectors) continue;
      if (roles_[col] == Role::kFeature) named.push_back(col);
      if (!roles_[col]) others.push_back(col);
      roles_[col] = roles_[col].value_or(Role::kIgnored);
    }
    const std::vector<size_t>& chosen = named.empty() ? others : named;
    const bool is_of_texts = !options_.text_column.empty() && expected_.takes_vectors_of_texts;
    if (chosen.empty() || (has_own_input && !is_of_texts) || !expected_.table.empty()) return false;
    if (chosen.size() > 1) {
      throw Failure("columns {} and {} both hold vectors; choose one with --feature-columns",
                    Quoted(layout_.names[chosen[0]]), Quoted(layout_.names[chosen[1]]));
    }
    roles_[chosen[0]] = Role::kVector;
    return true;
  }

  Role RoleBesideInputs(size_t col) const {
    if (layout_.names.empty()) return Role::kIgnored;
    return HasName(col) ? Role::kMetadata : Role::kUnnamed;
  }

  const TableLayout& layout_;
  const TableOptions& options_;
  const ExpectedInput& expected_;
  std::vector<std::optional<Role>> roles_;
};

}  // namespace

std::vector<std::string> NamesAskedFor(const TableOptions& options) {
  std::vector<std::string> names = {options.label_column, options.id_column, options.text_column};
  for (const auto* list : {&options.ignored_columns, &options.metadata_columns,
                           &options.feature_columns, &options.category_columns}) {
    names.insert(names.end(), list->begin(), list->end());
  }
  std::erase_if(names, IsPosition);
  return names;
}

std::vector<Role> AssignRoles(const TableLayout& layout, std::span<const ColumnSample> samples,
                              const TableOptions& options, const ExpectedInput& expected,
                              bool has_own_input) {
  return RoleAssigner(layout, options, expected).Assign(samples, has_own_input);
}

bool HasGaps(const ColumnSample& sample) {
  return std::ranges::any_of(sample.numbers, [](double one) { return std::isnan(one); }) ||
         std::ranges::any_of(sample.cells, tables::IsGapAmongNumbers);
}

bool CountsRows(size_t col, const std::vector<std::string>& names, const ColumnSample& sample) {
  return tables::IsRowCounter(col, NumbersOf(sample), names);
}

void SetCountersAside(const std::vector<std::string>& names, std::span<const ColumnSample> samples,
                      size_t fewest_values, std::vector<Role>& roles) {
  size_t values = std::ranges::count_if(roles, IsOfInput);
  for (size_t col = 0; col < roles.size() && values > fewest_values; ++col) {
    if (roles[col] != Role::kValue || !CountsRows(col, names, samples[col])) continue;
    roles[col] = Role::kCounter;
    --values;
  }
}

}  // namespace lowdim::cli
