#include "server/convert/table_batch.h"

#include <absl/strings/ascii.h>

#include <set>
#include <utility>

namespace lowdim::server {

std::optional<std::string_view> GivenCell::word() const {
  if (value == nullptr || !value->has_string_value()) return std::nullopt;
  const absl::string_view stripped = absl::StripAsciiWhitespace(value->string_value());
  return std::string_view(stripped.data(), stripped.size());
}

std::string GivenCell::Spelling() const {
  if (value != nullptr && value->has_bool_value()) return value->bool_value() ? "true" : "false";
  // A category of 32-bit floats is 0.1, whether it came as that float or as text.
  const auto single = static_cast<float>(number);
  if (single == number && number != std::floor(number)) return fmt::format("{}", single);
  return std::isnan(number) ? "" : fmt::format("{}", number + 0.0);
}

bool TableBatch::IsIn(const Repeated<v1::Record>& records, const v1::PackedMatrix* packed) {
  return packed != nullptr ? !packed->names().empty() : !records.empty() && records[0].has_row();
}

StatusOr<TableBatch> TableBatch::From(const Repeated<v1::Record>& records,
                                      const v1::PackedMatrix* packed, const BatchRules& rules) {
  for (int i = 0; i < records.size(); ++i) {
    const bool has_no_input = records[i].input_case() == v1::Record::INPUT_NOT_SET;
    if (records[i].vector().empty() &&
        (records[i].has_row() || (has_no_input && packed != nullptr)))
      continue;
    return InvalidArgument("records[{}] must have a row and no other input, as the first has",
                           rules.first_row + i);
  }
  TableBatch batch(records);
  LOWDIM_RETURN_IF_ERROR(rules.CheckRowCount(records.size()));
  if (packed == nullptr) return batch;
  if (std::cmp_not_equal(packed->names_size(), packed->columns())) {
    return InvalidArgument("packed.names has {} entries, and packed.columns is {}",
                           packed->names_size(), packed->columns());
  }
  std::set<std::string_view> seen;
  for (const std::string& name : packed->names()) {
    if (!seen.insert(name).second)
      return InvalidArgument("packed.names has {} twice", Quoted(name));
  }
  BatchRules of_any_width = rules;
  of_any_width.columns = 0;
  LOWDIM_ASSIGN_OR_RETURN(batch.numbers_, VectorBatch::From(records, packed, of_any_width));
  batch.names_.assign(packed->names().begin(), packed->names().end());
  return batch;
}

StatusOr<TableBatch> TableBatch::OfVectors(const Repeated<v1::Record>& records,
                                           const v1::PackedMatrix* packed,
                                           std::vector<std::string> names, BatchRules rules) {
  TableBatch batch(records);
  rules.columns = names.size();
  LOWDIM_ASSIGN_OR_RETURN(batch.numbers_, VectorBatch::From(records, packed, rules));
  batch.names_ = std::move(names);
  return batch;
}

GivenCell TableBatch::CellOf(const google::protobuf::Value& value) {
  if (value.has_number_value()) return {value.number_value()};
  if (value.has_bool_value()) return {value.bool_value() ? 1.0 : 0.0, &value};
  const bool is_null = value.has_null_value() || value.kind_case() == value.KIND_NOT_SET;
  return {NAN, is_null ? nullptr : &value};
}

}  // namespace lowdim::server
