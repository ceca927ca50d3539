#include "core/retrieval/placements.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/groups.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/retrieval/coordinate_space.h"

namespace lowdim {
namespace {

Status LoadPoints(const CorpusRules& rules, SectionReader& reader, Placements& all) {
  LOWDIM_ASSIGN_OR_RETURN(all.point_of, reader.ReadList<RowId>("documents.points"));
  if (all.point_of.empty()) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(
      all.points, IndexedRows::Load(false, SearchColumns(rules.dim, rules.output_metric), reader));
  const auto agree = [&](RowId point, RowId row) {
    return row == kNone ? point == kNone : point < all.points.store->size();
  };
  return std::ranges::equal(all.point_of, all.row_of, agree)
             ? OkStatus()
             : reader.Damaged("ends points that do not fit their documents");
}

}  // namespace

Status Placements::SetRows(std::span<const FeatureRow> features, const CorpusRules& rules,
                           const Context* context) {
  if (rules.traits.columns_are_terms) return OkStatus();
  return SetRows(RowStore::Distinct(features, rules.traits.is_sparse, rules.features, row_of),
                 rules, context);
}

Status Placements::SetRows(RowStore store, const CorpusRules& rules, const Context* context) {
  rows.store = std::make_shared<RowStore>(std::move(store));
  const FeatureRows distinct = rows.store->rows();
  const NeighborSearch search = context == nullptr || rules.always_exact
                                    ? NeighborSearch::kExact
                                    : DefaultNeighborSearch(distinct);
  LOWDIM_ASSIGN_OR_RETURN(
      rows.index,
      NeighborIndex::Build(distinct, search, 0, context != nullptr ? *context : Context()));
  return OkStatus();
}

bool Placements::WantsPointIndex(const CorpusRules& rules) const {
  constexpr size_t kMinDocuments = 20'000;
  constexpr size_t kMinValues = 4 << 20;  // A scan of these takes about a millisecond.
  return !rules.always_exact && point_of.empty() &&
         SearchColumns(rules.dim, rules.output_metric) > PanelTree::kMaxColumns &&
         coordinates.rows() >= kMinDocuments && coordinates.values().size() >= kMinValues &&
         RowStore::CanHold(coordinates.values());
}

Status Placements::IndexPoints(const CorpusRules& rules, const Context& context) {
  if (!WantsPointIndex(rules)) return OkStatus();
  point_of = row_of;
  points.store = std::make_shared<RowStore>(
      RowStore::Distinct(SearchPoints(coordinates.view(), rules.output_metric), point_of));
  const FeatureRows distinct = points.store->rows();
  LOWDIM_ASSIGN_OR_RETURN(
      points.index, NeighborIndex::Build(distinct, DefaultNeighborSearch(distinct), 0, context));
  return OkStatus();
}

StatusOr<Placements> Placements::Load(IndexedRows rows, const CorpusRules& rules,
                                      SectionReader& reader) {
  Placements all{.rows = std::move(rows)};
  LOWDIM_ASSIGN_OR_RETURN(all.documents, LoadDocuments(reader));
  if (std::ranges::adjacent_find(all.documents, std::greater_equal(), &Document::id) !=
      all.documents.end()) {
    return reader.Damaged("is not in order of ID");
  }
  LOWDIM_ASSIGN_OR_RETURN(all.row_of, reader.ReadList<RowId>("documents.rows"));
  LOWDIM_ASSIGN_OR_RETURN(all.coordinates, reader.ReadMatrix<float>("documents.coordinates"));
  LOWDIM_ASSIGN_OR_RETURN(all.novelty, reader.ReadList<float>("documents.novelty"));
  LOWDIM_ASSIGN_OR_RETURN(all.texts, reader.ReadStrings("documents.texts"));
  LOWDIM_ASSIGN_OR_RETURN(all.terms, LoadTerms(reader));

  const size_t size = all.documents.size();
  const size_t texts = rules.has_terms ? size : 0;
  const size_t row_count = rules.traits.columns_are_terms ? kNone : all.rows.store->size();
  const auto is_stray = [&](RowId row) { return row != kNone && row >= row_count; };
  if (all.row_of.size() != size || std::ranges::any_of(all.row_of, is_stray) ||
      all.coordinates.rows() != size || all.coordinates.cols() != rules.dim ||
      all.novelty.size() != size || all.texts.size() != texts || all.terms.size() != texts) {
    return reader.Damaged("ends documents that do not fit each other or the map");
  }
  LOWDIM_RETURN_IF_ERROR(LoadPoints(rules, reader, all));
  LOWDIM_ASSIGN_OR_RETURN(all.passages, PassageSet::Load(size, rules, reader));
  return all;
}

void Placements::Save(SectionWriter& writer) const {
  SaveDocuments(documents, writer);
  writer.WriteList("documents.rows", row_of);
  writer.WriteMatrix("documents.coordinates", coordinates.view());
  writer.WriteList("documents.novelty", novelty);
  writer.WriteStrings("documents.texts", texts);
  SaveTerms(terms, writer);
  writer.WriteList("documents.points", point_of);
  if (!point_of.empty()) points.Save(writer);
  passages.Save(writer);
}

}  // namespace lowdim
