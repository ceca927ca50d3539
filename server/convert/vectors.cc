#include "server/convert/vectors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "core/base/finite.h"
#include "proto/schema/errors.h"

namespace lowdim::server {
namespace {

std::span<const float> ValuesOf(const v1::Record& record) {
  return {record.vector().data(), static_cast<size_t>(record.vector_size())};
}
std::span<const float> ValuesOf(const v1::Vector& vector) {
  return {vector.values().data(), static_cast<size_t>(vector.values_size())};
}
std::string FieldOf(const v1::Record& /*record*/, size_t row) {
  return fmt::format("records[{}].vector", row);
}
std::string FieldOf(const v1::Vector& /*vector*/, size_t row) {
  return fmt::format("coordinates[{}].values", row);
}

template <typename Row>
StatusOr<Matrix<float>> CopyRows(const Repeated<Row>& rows, const BatchRules& rules) {
  LOWDIM_RETURN_IF_ERROR(rules.CheckRowCount(rows.size()));
  size_t columns = rules.columns;
  for (int i = 0; i < rows.size(); ++i) {
    const auto field = [&] { return FieldOf(rows[i], rules.first_row + i); };
    const std::span<const float> values = ValuesOf(rows[i]);
    if (columns == 0) {
      if (values.empty()) return InvalidArgument("{} is empty", field());
      columns = values.size();
      LOWDIM_RETURN_IF_ERROR(rules.max_columns.Check(columns, "the length of " + field()));
    }
    if (values.size() != columns) {
      return InvalidArgument("{} has {} values; {} {}", field(), values.size(), rules.wants,
                             columns);
    }
    if (const std::optional<size_t> at = FindNonFinite(values)) {
      return InvalidArgument("{}[{}] is {}; values must be finite", field(), *at, values[*at]);
    }
  }
  Matrix<float> copy(rows.size(), columns);
  for (int i = 0; i < rows.size(); ++i) std::ranges::copy(ValuesOf(rows[i]), copy[i].begin());
  return copy;
}

}  // namespace

StatusOr<VectorBatch> VectorBatch::View(const v1::PackedMatrix& packed, const BatchRules& rules,
                                        bool may_have_gaps) {
  const size_t columns = packed.columns();
  if (columns == 0) return InvalidArgument("packed.columns is 0; it must be the length of a row");
  if (rules.columns == 0) {
    LOWDIM_RETURN_IF_ERROR(rules.max_columns.Check(columns, "packed.columns"));
  } else if (columns != rules.columns) {
    return InvalidArgument("packed.columns is {}; {} {}", columns, rules.wants, rules.columns);
  }
  // The fields are in the order of Precision. A string's buffer is aligned for any scalar.
  constexpr std::array kFields = {"data", "doubles", "double_pairs"};
  const std::array<std::string_view, 3> forms = {packed.data(), packed.doubles(),
                                                 packed.double_pairs()};
  if (std::ranges::count(forms, "") < 2) {
    return InvalidArgument("set one of packed.data, packed.doubles and packed.double_pairs");
  }
  const size_t form = std::ranges::max_element(forms, {}, &std::string_view::size) - forms.begin();
  VectorBatch batch(forms[form], columns, static_cast<Precision>(form));
  if (forms[form].size() % batch.row_bytes() != 0) {
    return InvalidArgument("packed.{} has {} bytes, which is not whole rows of {} {}-byte {}",
                           kFields[form], forms[form].size(), columns, batch.row_bytes() / columns,
                           batch.precision_ == Precision::kDoublePair ? "pairs" : "floats");
  }
  LOWDIM_RETURN_IF_ERROR(rules.CheckRowCount(batch.size()));
  for (size_t row = 0; row < batch.size(); ++row) {
    const std::optional<size_t> col = batch[row].FindOutOfRange(may_have_gaps);
    if (!col) continue;
    const double value = batch[row].At(*col);
    return WithRow(
        InvalidArgument("packed.{} has {} in row {}, column {}; values must be {}", kFields[form],
                        value, rules.first_row + row, *col,
                        std::isfinite(value) ? "within the range of 32-bit floats" : "finite"),
        rules.first_row + row);
  }
  return batch;
}

StatusOr<VectorBatch> VectorBatch::From(const Repeated<v1::Record>& records,
                                        const v1::PackedMatrix* packed, const BatchRules& rules) {
  if (packed == nullptr) {
    LOWDIM_ASSIGN_OR_RETURN(Matrix<float> copy, CopyRows(records, rules));
    return VectorBatch(std::move(copy));
  }
  LOWDIM_ASSIGN_OR_RETURN(VectorBatch batch,
                          View(*packed, rules, packed->gaps() || !packed->names().empty()));
  if (!records.empty() && std::cmp_not_equal(records.size(), batch.size())) {
    return InvalidArgument("records has {} entries and packed has {} rows; give one for each row",
                           records.size(), batch.size());
  }
  for (int i = 0; i < records.size(); ++i) {
    if (records[i].vector().empty()) continue;
    return InvalidArgument("{} must be empty, because packed holds the vectors",
                           FieldOf(records[i], rules.first_row + i));
  }
  return batch;
}

StatusOr<VectorBatch> VectorBatch::From(const Repeated<v1::Vector>& coordinates,
                                        const v1::PackedMatrix* packed, const BatchRules& rules) {
  if (packed == nullptr) {
    LOWDIM_ASSIGN_OR_RETURN(Matrix<float> copy, CopyRows(coordinates, rules));
    return VectorBatch(std::move(copy));
  }
  if (!coordinates.empty()) return InvalidArgument("set coordinates or packed, not both");
  return View(*packed, rules, false);
}

VectorWriter::VectorWriter(size_t rows, size_t columns, Repeated<v1::Vector>& vectors,
                           v1::PackedMatrix* packed)
    : vectors_(vectors) {
  if (packed == nullptr) {
    for (size_t row = 0; row < rows; ++row) vectors.Add();
    return;
  }
  packed->set_columns(columns);
  packed->mutable_data()->resize(rows * columns * sizeof(float));
  packed_data_ = packed->mutable_data()->data();
  const std::vector<float> no_answer(columns, std::numeric_limits<float>::quiet_NaN());
  for (size_t row = 0; row < rows; ++row) Set(row, no_answer);
}

void VectorWriter::Set(size_t row, std::span<const float> values) const {
  if (packed_data_ == nullptr) {
    vectors_[static_cast<int>(row)].mutable_values()->Assign(values.begin(), values.end());
  } else {
    std::memcpy(packed_data_ + row * values.size_bytes(), values.data(), values.size_bytes());
  }
}

}  // namespace lowdim::server
