#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/features/encoding.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// The values are part of the file format. The first three are features, and the rest metadata.
enum class ColumnType : uint8_t {
  kNumbers,
  kDates,
  kCategories,
  kCounter,
  kNames,
  kRemarks,
  kEmpty,
};

inline bool IsFeature(ColumnType type) { return type <= ColumnType::kCategories; }

// What a fit was told of its inputs' columns, or made of them. Every later input of the model is
// read by it, and a refit keeps it.
struct Columns {
  // These name the columns of a table, or the values of a vector. There may be none.
  std::vector<std::string> names = {};
  // A table has a type for each name. Its inputs hold only the features, in this order.
  std::vector<ColumnType> types = {};
  size_t sparse_size = 0;  // It is 0 unless sparse vectors have a fixed length.
  // A client has read the labels and the IDs from columns of these names. Either may be empty.
  std::string label = {};
  std::string id = {};
  EncodingRules encoding = {};

  ColumnType TypeOf(size_t col) const { return types.empty() ? ColumnType::kNumbers : types[col]; }
  // Returns the places of the columns that are features, or their names.
  std::vector<size_t> Features() const;
  std::vector<std::string> FeatureNames() const;

  // `section` holds the names. The rest follows only if it is set.
  static StatusOr<Columns> Load(std::string_view section, SectionReader& reader);
  void Save(std::string_view section, SectionWriter& writer) const;

  bool operator==(const Columns&) const = default;
};

// What a fit found in one column of features.
struct ColumnSummary {
  size_t gaps = 0;
  size_t categories = 0;
  size_t features = 1;
};

}  // namespace lowdim
