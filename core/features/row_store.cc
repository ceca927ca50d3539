#include "core/features/row_store.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/groups.h"
#include "core/base/permute.h"
#include "core/base/row_kernels.h"
#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

constexpr uint16_t kNoTag = 0;

uint64_t HashOf(const FeatureRow& row) { return format::Checksum(row.bytes()); }
uint16_t TagOf(uint64_t hash) { return static_cast<uint16_t>(hash >> 48 | 1); }

bool IsSafe(float feature) { return std::abs(feature) <= kLargestFeature; }

StatusOr<SparseRows> LoadSparse(size_t cols, SectionReader& reader) {
  SparseRows rows{.cols = cols};
  LOWDIM_ASSIGN_OR_RETURN(rows.offsets, reader.ReadList<size_t>("rows.offsets"));
  LOWDIM_ASSIGN_OR_RETURN(rows.entries, reader.ReadList<SparseEntry>("rows"));
  if (rows.offsets.empty() || rows.offsets.back() != rows.entries.size() ||
      !std::ranges::is_sorted(rows.offsets)) {
    return reader.Damaged("does not fit its offsets");
  }
  for (size_t row = 0; row < rows.view().rows(); ++row) {
    if (!IsWellFormed(rows.view()[row])) return reader.Damaged("has a malformed row");
  }
  return rows;
}

}  // namespace

bool RowStore::CanHold(std::span<const float> values) { return AreWithin(values, kLargestFeature); }

RowStore RowStore::Distinct(Matrix<float> rows, std::span<RowId> row_of) {
  RowStore store;
  store.MakeSlots(rows.rows());
  store.dense_ = std::move(rows);
  RowId kept = 0;
  for (size_t i = 0; i < row_of.size(); ++i) {
    if (row_of[i] == kNone) continue;
    RowId& slot = store.TakeSlot(store.dense_[i]);
    if (slot == kNone) {
      if (kept != i) std::ranges::copy(store.dense_[i], store.dense_[kept].begin());
      slot = kept++;
    }
    row_of[i] = slot;
  }
  store.dense_.KeepFirstRows(kept);
  return store;
}

RowStore RowStore::Distinct(std::span<const FeatureRow> rows, bool sparse, size_t cols,
                            std::span<RowId> row_of) {
  if (!sparse) {
    Matrix<float> copy(rows.size(), cols);
    for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(rows[i].dense, copy[i].begin());
    return Distinct(std::move(copy), row_of);
  }
  RowStore store;
  store.MakeSlots(rows.size());
  SparseRows& kept = store.sparse_.emplace(SparseRows{.cols = cols});
  for (size_t i = 0; i < rows.size(); ++i) {
    if (row_of[i] == kNone) continue;
    RowId& slot = store.TakeSlot(rows[i]);
    if (slot == kNone) {
      slot = static_cast<RowId>(store.size());
      kept.Append(rows[i].sparse);
    }
    row_of[i] = slot;
  }
  return store;
}

StatusOr<RowStore> RowStore::Load(bool sparse, size_t cols, SectionReader& reader) {
  RowStore store;
  bool safe = true;
  RowId added = 0;
  // Saved rows are distinct, so none needs to be compared with another.
  const auto add = [&](FeatureRows rows) {
    for (size_t row = 0; row < rows.rows(); ++row) {
      const uint64_t hash = HashOf(rows[row]);
      size_t slot = hash & (store.tags_.size() - 1);
      while (store.tags_[slot] != kNoTag) slot = (slot + 1) & (store.tags_.size() - 1);
      store.tags_[slot] = TagOf(hash);
      store.slots_[slot] = added++;
    }
  };
  if (sparse) {
    LOWDIM_ASSIGN_OR_RETURN(store.sparse_, LoadSparse(cols, reader));
    safe = std::ranges::all_of(store.rows().sparse().entries(), IsSafe, &SparseEntry::value);
    store.MakeSlots(store.size());
    add(store.rows());
  } else {
    LOWDIM_ASSIGN_OR_RETURN(const auto shape, reader.ReadShape("rows", sizeof(float)));
    if (shape.cols != cols) return reader.Damaged("does not fit the inputs");
    store.MakeSlots(shape.rows);
    LOWDIM_ASSIGN_OR_RETURN(auto mapped, reader.MapValues(shape, [&](MatrixView<float> piece) {
      safe = safe && CanHold(piece.values());
      add(piece);
    }));
    store.dense_ = std::move(mapped.rows);
    if (mapped.file) store.file_ = std::make_unique<RowFile>(*std::move(mapped.file));
  }
  if (!safe || store.size() >= kNone) return reader.Damaged("does not fit the inputs");
  return store;
}

void RowStore::Save(SectionWriter& writer) const {
  if (sparse_) {
    writer.WriteList("rows.offsets", sparse_->offsets);
    writer.WriteList("rows", sparse_->entries);
  } else if (file_ != nullptr) {
    writer.WriteRowsOfFile("rows", {dense_.view(), file_.get()});
  } else {
    writer.WriteMatrix("rows", dense_.view());
  }
}

RowStore RowStore::WithRowsFirst(std::span<const RowId> first, std::span<RowId> row_of) && {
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
  if (!sparse_) {
    Permute(order, [&](size_t a, size_t b) { std::ranges::swap_ranges(dense_[a], dense_[b]); });
    return Distinct(std::move(dense_), renumbered);
  }
  std::vector<FeatureRow> ordered;
  ordered.reserve(order.size());
  for (const RowId row : order) ordered.push_back(rows()[row]);
  return Distinct(ordered, true, rows().cols(), renumbered);
}

std::optional<RowId> RowStore::Find(const FeatureRow& features) const {
  const size_t slot = SlotFor(features, HashOf(features));
  return tags_[slot] == kNoTag ? std::nullopt : std::optional(slots_[slot]);
}

void RowStore::MakeSlots(size_t rows) {
  slots_.assign(std::bit_ceil(2 * rows + 1), kNone);
  tags_.assign(slots_.size(), kNoTag);
}

size_t RowStore::SlotFor(const FeatureRow& features, uint64_t hash) const {
  const std::span<const std::byte> bytes = features.bytes();
  const size_t mask = slots_.size() - 1;
  const auto holds_them = [&](size_t slot) {
    return tags_[slot] == TagOf(hash) && std::ranges::equal(rows()[slots_[slot]].bytes(), bytes);
  };
  size_t slot = hash & mask;
  while (tags_[slot] != kNoTag && !holds_them(slot)) slot = (slot + 1) & mask;
  return slot;
}

RowId& RowStore::TakeSlot(const FeatureRow& features) {
  const uint64_t hash = HashOf(features);
  const size_t slot = SlotFor(features, hash);
  tags_[slot] = TagOf(hash);
  return slots_[slot];
}

}  // namespace lowdim
