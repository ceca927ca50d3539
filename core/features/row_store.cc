#include "core/features/row_store.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/groups.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

RowStore::RowStore(Matrix<float> rows)
    : rows_(std::move(rows)), slots_(std::bit_ceil(2 * rows_.rows() + 1), kNone) {}

RowStore RowStore::OfDistinctRows(Matrix<float> rows) {
  RowStore store(std::move(rows));
  for (RowId row = 0; row < store.size(); ++row)
    store.slots_[store.SlotFor(store.rows_[row])] = row;
  return store;
}

RowStore RowStore::Distinct(Matrix<float> rows, std::span<RowId> row_of) {
  RowStore store(std::move(rows));
  RowId kept = 0;
  for (size_t i = 0; i < row_of.size(); ++i) {
    if (row_of[i] == kNone) continue;
    RowId& slot = store.slots_[store.SlotFor(store.rows_[i])];
    if (slot == kNone) {
      if (kept != i) std::ranges::copy(store.rows_[i], store.rows_[kept].begin());
      slot = kept++;
    }
    row_of[i] = slot;
  }
  store.rows_.KeepFirstRows(kept);
  return store;
}

StatusOr<RowStore> RowStore::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> rows, reader.ReadMatrix<float>("rows"));
  if (rows.rows() >= kNone) return reader.Damaged("has too many rows");
  return OfDistinctRows(std::move(rows));
}

void RowStore::Save(SectionWriter& writer) const { writer.WriteMatrix("rows", rows()); }

RowStore RowStore::WithRowsFirst(std::span<const RowId> first, std::span<RowId> row_of) const {
  std::vector<RowId> order;
  std::vector<RowId> renumbered(size(), kNone);
  const auto place = [&](RowId row) {
    if (renumbered[row] != kNone) return;
    renumbered[row] = static_cast<RowId>(order.size());
    order.push_back(row);
  };
  std::ranges::for_each(first, place);
  for (RowId row = 0; row < size(); ++row) place(row);
  for (RowId& row : row_of) {
    if (row != kNone) row = renumbered[row];
  }
  return OfDistinctRows(GatherRows(rows(), order));
}

std::optional<RowId> RowStore::Find(std::span<const float> features) const {
  const RowId row = slots_[SlotFor(features)];
  return row == kNone ? std::nullopt : std::optional(row);
}

size_t RowStore::SlotFor(std::span<const float> features) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = XXH3_64bits(features.data(), features.size_bytes()) & mask;
  while (slots_[slot] != kNone && !std::ranges::equal(rows_[slots_[slot]], features)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

}  // namespace lowdim
