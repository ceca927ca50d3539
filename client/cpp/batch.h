#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "lowdim/v1/records.pb.h"

namespace lowdim::client {

// Dense vectors of one length, row after row, which the caller owns.
struct Rows {
  std::span<const float> values;
  size_t columns = 0;
  // Set this in place of `values` for numbers that floats would round, such as times.
  std::span<const double> doubles = {};
  // This is empty, or holds for each double what it lost in rounding an integer beyond 2^53.
  std::span<const double> remainders = {};
  bool gaps = false;  // NaN stands for a gap.
  // With a name for each column, these are cells of a table. Any others are in each record's `row`.
  std::span<const std::string> names = {};

  size_t size() const { return columns == 0 ? 0 : (values.size() + doubles.size()) / columns; }
  Rows Slice(size_t begin, size_t end) const {
    const auto part = [&](auto all) {
      return all.empty() ? all : all.subspan(begin * columns, (end - begin) * columns);
    };
    return {part(values), columns, part(doubles), part(remainders), gaps, names};
  }
};

// Inputs, which the caller owns. There may be any number: the client cuts them into messages.
//
// Dense vectors go in `rows`, and then `records` is empty or gives each its ID, label and metadata.
// Texts, images, sparse vectors and whole rows of a table go in `records` alone. The vector of a
// text goes in its record, or in `rows`.
struct Batch {
  Rows rows = {};
  std::span<const v1::Record> records = {};

  bool is_packed() const { return rows.columns > 0; }
  size_t size() const { return is_packed() ? rows.size() : records.size(); }
  Batch Slice(size_t begin, size_t end) const {
    return {rows.Slice(begin, end),
            records.empty() ? records : records.subspan(begin, end - begin)};
  }
};

}  // namespace lowdim::client
