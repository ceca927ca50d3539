#pragma once

#include <span>
#include <vector>

#include "core/features/extractor.h"
#include "core/features/records.h"
#include "core/retrieval/corpus_rules.h"
#include "core/retrieval/input_space.h"

namespace lowdim {

// The passages (passages.h) of the long texts in a batch of documents. The terms and the vectors
// are listed apart, since an encoder needs passages for shorter texts than BM25 does. In either
// list, a document's passages are in their order.
struct PassageSet {
  std::vector<TermCounts> terms;
  std::vector<RowId> document_of_terms;

  IndexedRows rows;  // It is null if no passage has a vector.
  std::vector<RowId> row_of;
  std::vector<RowId> document_of_row;

  // Splits the records' texts. Their vectors get an exact index.
  static StatusOr<PassageSet> Of(const Records& records, const Extractor& extractor,
                                 MemoryTally& memory, const Context& context);

  // Copies a vector for each entry of document_of_row, and gives them an exact index.
  Status SetRows(std::span<const FeatureRow> vectors);
  // Returns whether the vectors are scanned, though there are enough for a graph to pay.
  bool WantsIndex(const CorpusRules& rules) const;
  Status BuildIndex(const CorpusRules& rules, const Context& context,
                    const MemoryBudget& memory = {});

  // Follows the documents to their new numbers. `order` lists the old number of each.
  void Renumber(std::span<const RowId> order);

  // An empty set takes no room in a file.
  static StatusOr<PassageSet> Load(size_t documents, const CorpusRules& rules,
                                   SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

}  // namespace lowdim
