#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "client/cli/input/reader.h"
#include "client/cli/input/table/metadata.h"
#include "client/cli/input/table/table_columns.h"
#include "client/cli/input/table/value_column.h"

namespace lowdim::cli {

// Turns the cells of a table's rows into records, whatever the file's format. A table of numbers
// alone is sent as dense vectors. Any other is sent as rows, whose columns the server judges.
class RecordBuilder {
 public:
  // `has_own_input` says that the inputs are not in the table, which then only describes them.
  RecordBuilder(TableLayout layout, std::span<const ColumnSample> samples,
                const TableOptions& options, const ExpectedInput& expected,
                bool has_own_input = false);

  Role role(size_t col) const { return roles_[col]; }
  const std::string& name(size_t col) const { return layout_.names[col]; }
  // Returns the columns of the dense part, in its order.
  const std::vector<size_t>& number_columns() const { return number_columns_; }
  bool holds_numbers(size_t col) const {
    return value_of_[col] != nullptr && value_of_[col]->holds_numbers();
  }

  // `verbatim` is the cell with any spaces that it had inside quotes. A number waits in number().
  // The Failure names the column.
  void ReadCell(size_t col, const std::string& cell, const std::string& verbatim,
                v1::Record& record);
  long double number(size_t col) const { return row_numbers_[col]; }

  InputColumns Columns() const;
  bool has_decimal_commas() const { return !values_.empty() && numbers_.has_decimal_commas(); }
  // Continues a sentence such as "Parquet", with what became of the columns.
  std::string Describe() const;
  std::string DescribeColumn(size_t col) const;

 private:
  void ChooseForFit(std::span<const ColumnSample> samples, const TableOptions& options);
  void ChooseForVectors(std::span<const ColumnSample> samples, const TableOptions& options,
                        const ExpectedInput& expected);
  void ChooseForTable(std::span<const ColumnSample> samples, const TableOptions& options,
                      const ExpectedInput& expected);
  void LearnFrom(std::span<const ColumnSample> samples, const TableOptions& options);
  void Read(size_t col, const std::string& cell, const std::string& verbatim, v1::Record& record);
  std::string NameOf(size_t col) const;

  TableLayout layout_;
  bool is_for_fit_;
  NumberReader numbers_;
  std::vector<Role> roles_;
  bool sends_rows_ = false;
  std::vector<ValueColumn> values_;
  std::vector<ValueColumn*> value_of_;  // It has a place for each column.
  std::vector<size_t> number_columns_;
  std::vector<long double> row_numbers_;
  std::map<size_t, MetadataColumn> metadata_;
  std::vector<std::string> feature_columns_;
  std::vector<std::string> category_columns_;
};

}  // namespace lowdim::cli
