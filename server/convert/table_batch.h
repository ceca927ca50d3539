#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/convert/vectors.h"

namespace lowdim::server {

// One cell as it came. It is a gap if it has neither a number nor a value.
struct GivenCell {
  double number = NAN;                             // A boolean has its number too.
  const google::protobuf::Value* value = nullptr;  // It is null for a number or a gap.
  double remainder = 0;  // An integer beyond 2^53 is this much more than its number.

  // Returns a string without the spaces around it, or nothing if the cell holds no string.
  std::optional<std::string_view> word() const;
  bool is_nested() const {
    return value != nullptr && (value->has_list_value() || value->has_struct_value());
  }
  // Spells a number or a boolean as a table would.
  std::string Spelling() const;
};

// The rows of a table in one request, whose cells are in `packed`, in each record's `row`, or in
// both. It points into the request.
class TableBatch {
 public:
  static bool IsIn(const Repeated<v1::Record>& records, const v1::PackedMatrix* packed);

  // `packed` is null if the request has none.
  static StatusOr<TableBatch> From(const Repeated<v1::Record>& records,
                                   const v1::PackedMatrix* packed, const BatchRules& rules);
  // Takes plain vectors as the cells of these columns.
  static StatusOr<TableBatch> OfVectors(const Repeated<v1::Record>& records,
                                        const v1::PackedMatrix* packed,
                                        std::vector<std::string> names, BatchRules rules);

  size_t size() const { return numbers_ ? numbers_->size() : records_->size(); }
  std::string_view IdOf(size_t row) const { return RecordOf(row).id(); }

  // Every row has a number or a gap in each of these columns.
  const std::vector<std::string>& packed_names() const { return names_; }
  GivenCell PackedCell(size_t row, size_t col) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a batch with packed names has numbers.
    const Input numbers = (*numbers_)[row];
    const double number = numbers.At(col);
    return {number, nullptr, numbers.At(col, number)};
  }

  // Calls visit(name, cell) for each of the row's other cells, until it returns an error.
  template <typename Visit>
  Status ForEachOtherCell(size_t row, const Visit& visit) const {
    for (const auto& [name, value] : RecordOf(row).row().fields())
      LOWDIM_RETURN_IF_ERROR(visit(name, CellOf(value)));
    return OkStatus();
  }

 private:
  explicit TableBatch(const Repeated<v1::Record>& records) : records_(&records) {}

  static GivenCell CellOf(const google::protobuf::Value& value);
  const v1::Record& RecordOf(size_t row) const {
    return records_->empty() ? v1::Record::default_instance() : (*records_)[static_cast<int>(row)];
  }

  const Repeated<v1::Record>* records_;
  std::optional<VectorBatch> numbers_;
  std::vector<std::string> names_;
};

}  // namespace lowdim::server
