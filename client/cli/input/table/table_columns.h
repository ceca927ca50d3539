// Decides what becomes of each of a table's columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/input/table/table_layout.h"

namespace lowdim::cli {

// To add a role, assign it in AssignRoles and give it a case in RecordBuilder::Read.
enum class Role : uint8_t {
  kValue,     // The column is part of the input, unless it turns out to be no feature.
  kFeature,   // A flag has said that it is one.
  kCategory,  // A flag has said that it is one, of categories.
  kText,
  kVector,  // Each cell is a list of numbers.
  kLabel,
  kId,
  kMetadata,
  kCounter,  // The column counts the rows. It is metadata if it has a name.
  kIgnored,
  kBlank,    // The column is empty in the first rows, and must stay so.
  kUnnamed,  // The column would be metadata but has no name, so it must be empty.
};

inline bool IsOfInput(Role role) { return role <= Role::kCategory; }

// Returns the columns that the options give by name, and not by position.
std::vector<std::string> NamesAskedFor(const TableOptions& options);

// A table of text has only texts. Other formats know more of their columns.
enum class ColumnForm : uint8_t { kTexts, kNumbers, kVectors, kTags };

// Holds the first cells of a column of texts, or the first numbers, with NaN for a gap.
struct ColumnSample {
  ColumnForm form = ColumnForm::kTexts;
  std::vector<std::string_view> cells = {};
  std::vector<double> numbers = {};
  // These are what pandas has noted in the file.
  bool is_categorical = false;
  bool is_index = false;
};

// The options come first, and then the model's names. Where those are silent, a column named
// "label" or left out of a short header holds labels, and one named "id" or a first one of row
// names holds IDs. The other columns are values, or metadata if the inputs are texts, lists of
// numbers, or not in the table at all.
std::vector<Role> AssignRoles(const TableLayout& layout, std::span<const ColumnSample> samples,
                              const TableOptions& options, const ExpectedInput& expected,
                              bool has_own_input);

bool HasGaps(const ColumnSample& sample);
bool CountsRows(size_t col, const std::vector<std::string>& names, const ColumnSample& sample);

// Finds the values that count the rows, but leaves `fewest_values`, for a model may have been
// fitted on a counter.
void SetCountersAside(const std::vector<std::string>& names, std::span<const ColumnSample> samples,
                      size_t fewest_values, std::vector<Role>& roles);

}  // namespace lowdim::cli
