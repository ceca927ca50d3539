#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/bitset.h"
#include "core/base/matrix.h"
#include "core/features/document.h"
#include "core/retrieval/filter.h"

namespace lowdim {

// The labels and metadata of some documents, which must outlive it, sorted field by field. A
// condition then costs a binary search and a step for each match. Immutable, and so thread-safe.
class AttributeIndex {
 public:
  explicit AttributeIndex(std::span<const Document> documents);

  Bitset Matching(const Filter& filter) const;

 private:
  using Value = std::variant<bool, long double, std::string_view>;  // A view of a Scalar.
  struct Entry {
    Value value;
    RowId document;
  };

  static Value ViewOf(const Scalar& scalar);
  static std::span<const Entry> Within(std::span<const Entry> entries, const Filter& range);

  size_t size_;
  std::map<std::optional<std::string_view>, std::vector<Entry>> entries_of_field_;
};

}  // namespace lowdim
