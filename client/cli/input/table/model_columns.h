// Finds the columns of a table that make up a model's inputs.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/input/table/table_columns.h"

namespace lowdim::cli {

// Returns the vector's columns in order. If the model and the table both name their columns, they
// are matched by name, and any other value column is turned into an ignored one. Throws if the
// table lacks a column of the model.
std::vector<size_t> ChooseValueColumns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& model_names,
                                       std::vector<Role>& roles);

// Does the same for a model that was fitted on rows, and returns each column with the model's. For
// documents these include the columns that the fit made metadata of, if the table has them.
std::vector<std::pair<size_t, const v1::Column*>> MatchTable(const std::vector<std::string>& names,
                                                             const ExpectedInput& expected,
                                                             std::vector<Role>& roles);

// Returns the name by which a column without one is sent. Such names go by position.
std::string NameOfUnnamed(size_t col);

// Throws if two columns of such roles have one name, since a query or a filter could mean either.
void CheckNamesDiffer(const std::vector<std::string>& names, const std::vector<Role>& roles,
                      bool (*is_wanted)(Role));

}  // namespace lowdim::cli
