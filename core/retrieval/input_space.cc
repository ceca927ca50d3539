#include "core/retrieval/input_space.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/groups.h"
#include "core/base/prefetch.h"

namespace lowdim {
namespace {

// A graph search measures about this many distances for each row that it is asked for.
constexpr size_t kDistancesPerRow = 30;
constexpr size_t kLeastAsked = 24;  // Asking for fewer saves it little.

}  // namespace

StatusOr<IndexedRows> IndexedRows::Load(bool sparse, size_t cols, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(RowStore store, RowStore::Load(sparse, cols, reader));
  IndexedRows rows{.store = std::make_shared<RowStore>(std::move(store))};
  LOWDIM_ASSIGN_OR_RETURN(rows.index,
                          NeighborIndex::Load(rows.store->rows(), reader, rows.store->file()));
  return rows;
}

void IndexedRows::Save(SectionWriter& writer) const {
  store->Save(writer);
  index->Save(writer);
}

InputSpace::InputSpace(IndexedRows rows, std::span<const RowId> row_of)
    : rows_(std::move(rows)),
      row_of_(row_of),
      documents_of_row_(GroupMembers(row_of, rows_.store->size())) {}

// A rare filter gets an exact answer, as measuring every allowed document is then the quicker way.
std::vector<Neighbor> InputSpace::Search(const FeatureRow& query, size_t count, Ties ties,
                                         Allowed allowed, Effort effort) const {
  // An inverted index measures a row in a small part of the time that a scan takes.
  const bool is_inverted = query.is_sparse() && rows_.index->kind() == NeighborSearch::kExact;
  const size_t distances = allowed.count * (is_inverted ? kDistancesPerRow / 2 : 1);
  std::vector<Neighbor> found = SearchIndex(query, count, ties, allowed, distances, effort);
  if (!found.empty()) return found;
  NearestSet nearest(count, ties);
  const FullRows full{rows_.store->rows().dense(), rows_.store->file()};
  std::vector<float> scratch;
  allowed.documents.ForEach([&](size_t document) {
    const FeatureRow row =
        query.is_sparse() ? RowOf(document) : FeatureRow(full.Read(row_of_[document], 1, scratch));
    nearest.Offer(SquaredDistance(query, row), document);
  });
  return std::move(nearest).Take();
}

// The index knows nothing of what is allowed, so it is asked for enough rows to hold `count`
// allowed ones with some to spare, and for more if they do not.
std::vector<Neighbor> InputSpace::SearchIndex(const FeatureRow& query, size_t count, Ties ties,
                                              Allowed allowed, size_t distances,
                                              Effort effort) const {
  const bool is_exact = rows_.index->kind() == NeighborSearch::kExact;
  if (allowed.count == 0 || (effort.recall == 1 && !is_exact)) return {};
  // The number of allowed rows among those found is binomial, and this spares three deviations.
  const double share = static_cast<double>(allowed.count) / static_cast<double>(row_of_.size());
  const double spare = 3 * std::sqrt(static_cast<double>(count) * (1 - share));
  for (auto asked = static_cast<size_t>(std::ceil((static_cast<double>(count) + spare) / share));
       std::max(kLeastAsked, asked) * kDistancesPerRow < distances; asked *= 4) {
    std::vector<Neighbor> found = AskIndex(query, asked, count, ties, allowed.documents, effort);
    if (found.size() >= count) return found;
  }
  return {};
}

std::vector<Neighbor> InputSpace::AskIndex(const FeatureRow& query, size_t rows, size_t count,
                                           Ties ties, const Bitset& allowed, Effort effort) const {
  const NeighborIndex& index = *rows_.index;
  std::vector<Neighbor> near = index.Search(query, rows, effort);
  for (const Neighbor& one : near) __builtin_prefetch(&documents_of_row_.offsets[one.row]);
  // A graph may have no path to an outlier, but the hash table does.
  const std::optional<RowId> match = rows_.store->Find(query);
  if (match && std::ranges::find(near, *match, &Neighbor::row) == near.end())
    near.insert(near.begin(), {0, *match});

  for (const Neighbor& one : near) Prefetch(documents_of_row_[one.row], 1);

  std::vector<Neighbor> found;
  found.reserve(near.size());
  for (const auto [by_index, row] : near) {
    const size_t before = found.size();
    for (const RowId document : documents_of_row_[row]) {
      if (ties == Ties::kLowerRow && found.size() - before == count) break;
      if (allowed[document]) found.push_back({0, document});
    }
    if (found.size() == before) continue;
    // An inverted index rounds in its own way, and a distance must not depend on which search found
    // the row.
    const float distance =
        query.is_sparse() ? SquaredDistance(query, rows_.store->rows()[row]) : by_index;
    for (Neighbor& copy : std::span(found).subspan(before)) copy.squared_distance = distance;
    if (before >= count && distance > found[count - 1].squared_distance) break;
  }
  return found;
}

}  // namespace lowdim
