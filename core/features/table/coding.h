// Turns a row of a table into a vector with gaps.
//
// A number or a date is one value. A category is an indicator, which is 1 or 0, for each of its
// column's commoner words; a rare or unseen word sets none, and so is equally far from all of them.
// A column with many gaps has an indicator for those too, since that a value is missing often says
// something. Constant columns are left out. The columns are coded in the order of their names, so
// their order in the table changes nothing.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/features/columns.h"
#include "core/features/records.h"

namespace lowdim {

// It is immutable, and so thread-safe.
class TableCoding {
 public:
  // Fills in a summary for each column of features. Columns of numbers get indicators for their
  // gaps only if `may_mark_numbers` is set, as those need a unit to be weighed by.
  static StatusOr<TableCoding> Fit(const Records& rows, bool may_mark_numbers,
                                   std::vector<ColumnSummary>& summaries,
                                   const MemoryBudget& memory, const Context& context);
  static StatusOr<TableCoding> Load(const Columns& columns, SectionReader& reader);
  void Save(SectionWriter& writer) const;

  size_t size() const { return names_.size(); }
  // These are such as "mass", "island=biscoe" and "mass is missing".
  std::span<const std::string> names() const { return names_; }
  // Returns the values in the table's order, with its constant numbers and without the indicators
  // of gaps. For a table of numbers that is the row itself.
  std::vector<float> Decode(std::span<const float> values) const;
  std::span<const std::string> decoded_names() const { return decoded_names_; }
  // Returns whether each value is a number from the table, as it would be in a plain vector.
  bool holds_only_numbers() const;
  // Under standard scaling a value gets this weight, or if that is 0, one over its deviation.
  std::vector<double> FixedWeights() const;

  // `values` has size() places. Errors are as featurizer.h says.
  Status Code(Input row, std::span<double> values) const;

  // Sets `is_used` at the indicator of each word that a row has. Only the row's zeros matter.
  void MarkWords(std::span<const float> row, std::vector<bool>& is_used) const;
  // Returns a copy that has forgotten the other words.
  TableCoding WithOnlyWords(const std::vector<bool>& is_used) const;

 private:
  enum class Values : uint8_t { kNone, kMeasure, kBoolean };

  struct ColumnCoding {
    std::string name;
    ColumnType type;
    Values values = Values::kNone;
    std::vector<std::string> words = {};  // They are folded. A forgotten one is empty.
    bool marks_gaps = false;
    double constant = 0;  // This is the one number of a column that has no values.
    // Finish derives these.
    size_t first = 0;
    std::unordered_map<std::string, size_t> place_of_word = {};

    size_t size() const {
      return (values == Values::kNone ? 0 : 1) + words.size() + (marks_gaps ? 1 : 0);
    }
  };

  explicit TableCoding(const Columns& columns);
  // Lays out the values, and names them.
  void Finish();

  std::vector<ColumnCoding> columns_;  // There is one for each cell of a row.
  std::vector<std::string> names_;
  std::vector<std::string> decoded_names_;
};

}  // namespace lowdim
