#pragma once

#include <cstddef>
#include <span>

#include "lowdim/v1/records.pb.h"

namespace lowdim::client {

// Dense vectors of one length, row after row, which the caller owns. Any number will do: the
// client cuts them into messages.
struct Rows {
  std::span<const float> values;
  size_t columns = 0;

  size_t size() const { return columns == 0 ? 0 : values.size() / columns; }
  Rows Slice(size_t begin, size_t end) const {
    return {values.subspan(begin * columns, (end - begin) * columns), columns};
  }
};

// Rows to fit. `records` is empty, or gives each row its ID, label and metadata.
struct Batch {
  Rows rows;
  std::span<const v1::Record> records = {};
};

}  // namespace lowdim::client
