#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "client/cli/input/numbers.h"
#include "lowdim/v1/records.pb.h"

namespace lowdim::cli {

// A column of metadata in a table of texts. It has one type, judged from its first cells, so that a
// filter treats all of its rows alike.
class MetadataColumn {
 public:
  // `numbers` knows the table's decimal mark, if any cell shows it.
  MetadataColumn(std::string name, std::span<const std::string_view> first_cells,
                 NumberReader numbers);

  // Throws a Failure that names the cell and the cause, but not the place.
  void Store(const std::string& cell, v1::Record& record);

  // As in: "year" as numbers.
  std::string Describe() const;

 private:
  enum class Type : uint8_t { kStrings, kNumbers, kBooleans, kJson };

  v1::Value NumberIn(const std::string& cell);

  std::string name_;
  NumberReader numbers_;
  Type type_ = Type::kStrings;
};

}  // namespace lowdim::cli
