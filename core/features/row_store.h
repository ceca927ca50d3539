#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/base/status.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// The distinct feature rows of a model, which its map and its corpus share, with a hash table that
// finds a row by its exact values. Copies never reach the algorithms: they would make local
// systems singular and trap graph searches. Immutable, and so thread-safe.
class RowStore {
 public:
  // Keeps the first of each set of equal rows, in order, reusing the memory of `rows`. On entry
  // row_of[i] is kNone for a row to leave out; for the others it becomes the stored row's number.
  static RowStore Distinct(Matrix<float> rows, std::span<RowId> row_of);
  static StatusOr<RowStore> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  // The same rows with those of `first` in front. Renumbers `row_of` to match.
  RowStore WithRowsFirst(std::span<const RowId> first, std::span<RowId> row_of) const;

  MatrixView<float> rows() const { return rows_.view(); }
  size_t size() const { return rows_.rows(); }
  std::optional<RowId> Find(std::span<const float> features) const;

 private:
  explicit RowStore(Matrix<float> rows);
  static RowStore OfDistinctRows(Matrix<float> rows);

  // The slot that holds these features, or the empty one where they belong.
  size_t SlotFor(std::span<const float> features) const;

  Matrix<float> rows_;
  std::vector<RowId> slots_;  // Open addressing; at most half full.
};

}  // namespace lowdim
