#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/feature_rows.h"
#include "core/base/status.h"
#include "core/io/row_file.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// Distinct feature rows, with a hash table that finds a row by its exact values. Copies never reach
// the algorithms: they would make local systems singular and trap graph searches. Views of the rows
// stay valid when it moves. It is immutable, and so thread-safe.
class RowStore {
 public:
  // Returns whether the values are small enough for distances between them. Features always are.
  static bool CanHold(std::span<const float> values);

  RowStore() = default;

  // These keep the first of each set of equal rows, in order. On entry row_of[i] is kNone for a row
  // to leave out; for the others it becomes the stored row's number. The first reuses the memory of
  // `rows`, and the second copies them.
  static RowStore Distinct(Matrix<float> rows, std::span<RowId> row_of);
  static RowStore Distinct(std::span<const FeatureRow> rows, bool sparse, size_t cols,
                           std::span<RowId> row_of);

  // The saved rows must be sparse or dense as `sparse` says, and dense ones must have `cols`
  // columns.
  static StatusOr<RowStore> Load(bool sparse, size_t cols, SectionReader& reader);
  void Save(SectionWriter& writer) const;

  // Returns the same rows with those of `first` in front. Renumbers `row_of` to match.
  RowStore WithRowsFirst(std::span<const RowId> first, std::span<RowId> row_of) &&;

  FeatureRows rows() const { return sparse_ ? FeatureRows(sparse_->view()) : dense_.view(); }
  size_t size() const { return rows().rows(); }
  std::optional<RowId> Find(const FeatureRow& features) const;
  // Returns null unless the rows were left in their file.
  const RowFile* file() const { return file_.get(); }
  // Returns the size of such rows, which is in no footprint but is needed for a copy of them.
  size_t bytes_in_file() const { return file_ == nullptr ? 0 : dense_.values().size_bytes(); }

 private:
  void MakeSlots(size_t rows);
  // Returns the slot that holds these features, or the empty one where they belong.
  size_t SlotFor(const FeatureRow& features, uint64_t hash) const;
  // Returns the entry of that slot, which the caller must set if it is kNone.
  RowId& TakeSlot(const FeatureRow& features);

  Matrix<float> dense_;
  std::optional<SparseRows> sparse_;
  std::vector<RowId> slots_;  // The table uses open addressing, and is at most half full.
  // Each slot has some bits of its row's hash, so that a look-up seldom reads a wrong row.
  std::vector<uint16_t> tags_;
  std::unique_ptr<RowFile> file_;
};

}  // namespace lowdim
