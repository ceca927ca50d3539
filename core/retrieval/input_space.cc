#include "core/retrieval/input_space.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/groups.h"

namespace lowdim {
namespace {

// A graph search measures about this many distances for each row that it is asked for.
constexpr size_t kDistancesPerRow = 30;

}  // namespace

StatusOr<IndexedRows> IndexedRows::Load(bool sparse, size_t cols, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(RowStore store, RowStore::Load(sparse, cols, reader));
  IndexedRows rows{.store = std::make_shared<RowStore>(std::move(store))};
  LOWDIM_ASSIGN_OR_RETURN(rows.index, NeighborIndex::Load(rows.store->rows(), reader));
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
                                         Allowed allowed) const {
  std::vector<Neighbor> found = SearchIndex(query, count, ties, allowed, allowed.count);
  if (!found.empty()) return found;
  NearestSet nearest(count, ties);
  allowed.documents.ForEach(
      [&](size_t document) { nearest.Offer(SquaredDistance(query, RowOf(document)), document); });
  return std::move(nearest).Take();
}

// The index knows nothing of what is allowed, so it is asked for enough rows to hold twice `count`
// allowed ones, and for more if they do not.
std::vector<Neighbor> InputSpace::SearchIndex(const FeatureRow& query, size_t count, Ties ties,
                                              Allowed allowed, size_t distances) const {
  constexpr size_t kLeastAsked = 24;
  if (allowed.count == 0) return {};
  for (size_t asked = std::max(kLeastAsked, 2 * count) * row_of_.size() / allowed.count;
       asked * kDistancesPerRow < distances; asked *= 4) {
    std::vector<Neighbor> found = AskIndex(query, asked, count, ties, allowed.documents);
    if (found.size() >= count) return found;
  }
  return {};
}

std::vector<Neighbor> InputSpace::AskIndex(const FeatureRow& query, size_t rows, size_t count,
                                           Ties ties, const Bitset& allowed) const {
  std::vector<RowId> near = RowsOf(rows_.index->Search(query, rows), kNone);
  // A graph may have no path to an outlier, but the hash table does.
  const std::optional<RowId> match = rows_.store->Find(query);
  if (match && std::ranges::find(near, *match) == near.end()) near.insert(near.begin(), *match);

  std::vector<Neighbor> found;
  for (const RowId row : near) {
    const size_t before = found.size();
    for (const RowId document : documents_of_row_[row]) {
      if (ties == Ties::kLowerRow && found.size() - before == count) break;
      if (allowed[document]) found.push_back({0, document});
    }
    if (found.size() == before) continue;
    // An inverted index rounds in its own way, and a distance must not depend on who found the row.
    const float distance = SquaredDistance(query, rows_.store->rows()[row]);
    for (Neighbor& copy : std::span(found).subspan(before)) copy.squared_distance = distance;
    if (before >= count && distance > found[count - 1].squared_distance) break;
  }
  return found;
}

}  // namespace lowdim
