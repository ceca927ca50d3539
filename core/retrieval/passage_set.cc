#include "core/retrieval/passage_set.h"

#include <algorithm>
#include <utility>

#include "core/base/groups.h"
#include "core/features/text/analyzer.h"
#include "core/features/text/passages.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

bool AreBelow(std::span<const RowId> numbers, size_t bound) {
  return std::ranges::all_of(numbers, [&](RowId number) { return number < bound; });
}

Status AddTerms(const Records& records, const Extractor& extractor, PassageSet& set,
                MemoryTally& memory, const Context& context) {
  std::vector<std::string_view> texts;
  for (size_t i = 0; i < records.size(); ++i) {
    const std::string_view text = records.inputs[i].bytes();
    if (text.size() <= kMostBytesScoredWhole) continue;
    LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    std::ranges::copy(SplitPassages(text, extractor.passage_bytes), std::back_inserter(texts));
    set.document_of_terms.resize(texts.size(), i);
  }
  set.terms.resize(texts.size());
  std::vector<Status> refusals(texts.size());
  std::atomic<bool> is_refused = false;
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(texts.size(), 16, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end && !is_refused; ++i) {
      set.terms[i] = extractor.analyzer->Count(texts[i]);
      refusals[i] = memory.Add((2 + set.terms[i].size()) * kTermFootprint.peak());
      if (!refusals[i].ok()) is_refused = true;
    }
  }));
  for (const Status& refusal : refusals) LOWDIM_RETURN_IF_ERROR(refusal);
  return OkStatus();
}

}  // namespace

StatusOr<PassageSet> PassageSet::Of(const Records& records, const Extractor& extractor,
                                    MemoryTally& memory, const Context& context) {
  PassageSet set;
  if (extractor.passage_bytes == 0) return set;
  LOWDIM_RETURN_IF_ERROR(AddTerms(records, extractor, set, memory, context));
  const size_t size = extractor.columns->encoding.size;
  std::vector<FeatureRow> vectors;
  for (size_t i = 0; i < records.size() && size > 0; ++i) {
    const std::span<const float> values = records.inputs[i].encoding();
    if (values.size() <= size || !RowStore::CanHold(values)) continue;
    for (size_t end = size; end <= values.size(); end += size)
      vectors.emplace_back(values.subspan(end - size, size));
    set.document_of_row.resize(vectors.size(), i);
  }
  LOWDIM_RETURN_IF_ERROR(memory.Add(vectors.size() * (size * sizeof(float) + kPlacementBytes)));
  LOWDIM_RETURN_IF_ERROR(set.SetRows(vectors));
  return set;
}

Status PassageSet::SetRows(std::span<const FeatureRow> vectors) {
  if (vectors.empty()) return OkStatus();
  row_of.assign(vectors.size(), 0);
  rows.store = std::make_shared<RowStore>(
      RowStore::Distinct(vectors, false, vectors[0].dense.size(), row_of));
  LOWDIM_ASSIGN_OR_RETURN(
      rows.index, NeighborIndex::Build(rows.store->rows(), NeighborSearch::kExact, 0, Context()));
  return OkStatus();
}

bool PassageSet::WantsIndex(const CorpusRules& rules) const {
  return !rules.always_exact && rows.index != nullptr &&
         rows.index->kind() != DefaultNeighborSearch(rows.index->rows()) &&
         rows.index->kind() == NeighborSearch::kExact;
}

Status PassageSet::BuildIndex(const CorpusRules& rules, const Context& context,
                              const MemoryBudget& memory) {
  if (!WantsIndex(rules)) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(
      rows.index,
      NeighborIndex::Build(rows.store->rows(), NeighborSearch::kHnsw, 0, context, memory));
  return OkStatus();
}

void PassageSet::Renumber(std::span<const RowId> order) {
  if (document_of_terms.empty() && document_of_row.empty()) return;
  std::vector<RowId> number_of(order.size());
  for (RowId number = 0; number < order.size(); ++number) number_of[order[number]] = number;
  for (RowId& document : document_of_terms) document = number_of[document];
  for (RowId& document : document_of_row) document = number_of[document];
}

StatusOr<PassageSet> PassageSet::Load(size_t documents, const CorpusRules& rules,
                                      SectionReader& reader) {
  PassageSet set;
  if (rules.has_terms && reader.IsNext("passages.with_terms")) {
    LOWDIM_ASSIGN_OR_RETURN(set.document_of_terms, reader.ReadList<RowId>("passages.with_terms"));
    LOWDIM_ASSIGN_OR_RETURN(set.terms, LoadTerms(reader));
    if (set.terms.size() != set.document_of_terms.size() ||
        !AreBelow(set.document_of_terms, documents)) {
      return reader.Damaged("does not fit the passages");
    }
  }
  if (rules.has_terms_and_vectors() && reader.IsNext("passages.with_rows")) {
    LOWDIM_ASSIGN_OR_RETURN(set.document_of_row, reader.ReadList<RowId>("passages.with_rows"));
    LOWDIM_ASSIGN_OR_RETURN(set.row_of, reader.ReadList<RowId>("documents.rows"));
    LOWDIM_ASSIGN_OR_RETURN(set.rows, IndexedRows::Load(false, rules.features, reader));
    if (set.row_of.size() != set.document_of_row.size() ||
        !AreBelow(set.document_of_row, documents) ||
        !AreBelow(set.row_of, set.rows.store->size())) {
      return reader.Damaged("ends vectors that do not fit the passages");
    }
  }
  return set;
}

void PassageSet::Save(SectionWriter& writer) const {
  if (!terms.empty()) {
    writer.WriteList("passages.with_terms", document_of_terms);
    SaveTerms(terms, writer);
  }
  if (row_of.empty()) return;
  writer.WriteList("passages.with_rows", document_of_row);
  writer.WriteList("documents.rows", row_of);
  rows.Save(writer);
}

}  // namespace lowdim
