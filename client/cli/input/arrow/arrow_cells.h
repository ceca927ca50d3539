// Reads the cells of Arrow's arrays. This header is heavy, so only the files beside it include it.
#pragma once

#include <arrow/array.h>
#include <arrow/result.h>
#include <arrow/type.h>

#include <cstdint>
#include <string>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/table_columns.h"
#include "client/cli/text.h"

namespace lowdim::cli {

inline void CheckArrow(const arrow::Status& status) {
  if (status.ok()) return;
  if (status.IsOutOfMemory())
    throw Failure("it unpacks to more memory than it may; --max-unpacked-bytes raises that limit");
  throw Failure("it is damaged, or cannot be read: {}", Printable(status.message()));
}

template <typename T>
T CheckArrow(arrow::Result<T> result) {
  CheckArrow(result.status());
  return std::move(result).ValueUnsafe();
}

ColumnForm FormOf(const arrow::DataType& type);

// Calls `use` with an array of ColumnForm::kNumbers as its own type.
template <typename Use>
void WithNumbers(const arrow::Array& array, const Use& use) {
  const auto as = [&]<typename... Arrays>() {
    ((array.type_id() == Arrays::TypeClass::type_id ? use(static_cast<const Arrays&>(array))
                                                    : void()),
     ...);
  };
  as.template operator()<arrow::FloatArray, arrow::DoubleArray, arrow::Int8Array, arrow::UInt8Array,
                         arrow::Int16Array, arrow::UInt16Array, arrow::Int32Array,
                         arrow::UInt32Array, arrow::Int64Array, arrow::UInt64Array>();
}

// Spells a cell as a table of text would. A null is the empty string.
std::string TextOf(const arrow::Array& array, int64_t row);

// Returns the items of a cell that holds a list.
std::shared_ptr<arrow::Array> ItemsOf(const arrow::Array& array, int64_t row);

}  // namespace lowdim::cli
