// Which of a table's columns hold values, labels and IDs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/cli/input/table_header.h"

namespace lowdim::cli {

enum class Role : uint8_t { kValue, kLabel, kId, kText, kIgnored, kBlank };

// The columns that the options give by name, and not by place.
std::vector<std::string> NamesAskedFor(const TableOptions& options);

// The options come first. Where they are silent, a column named "label" or left out of a short
// header holds labels, and one named "id" or a first one of row names holds IDs.
std::vector<Role> AssignRoles(std::span<const ColumnKind> columns, const TableStart& start,
                              const TableOptions& options);

// The columns that make up a vector, in order. If the model and the table both name their columns,
// they are matched by name, and any other value column is turned into an ignored one.
std::vector<size_t> ChooseValueColumns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& model_names,
                                       std::vector<Role>& roles);

// Such as "comma-separated, header on line 1, labels in column 5".
std::string DescribeLayout(char separator, bool decimal_commas, const TableStart& start,
                           std::span<const Role> roles);

}  // namespace lowdim::cli
