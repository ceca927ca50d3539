#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/features/document.h"
#include "core/features/text/term_counts.h"
#include "core/retrieval/corpus_rules.h"
#include "core/retrieval/input_space.h"
#include "core/retrieval/passage_set.h"

namespace lowdim {

// Documents together with their placements: the feature rows and coordinates that the map gave
// them. A document "has no place" if the map could give it none. Every list has an entry for each
// document, except that `texts` and `terms` are empty unless the documents are texts. `rows` is
// null if the features' columns are terms.
struct Placements {
  std::vector<Document> documents;
  std::vector<RowId> row_of;  // It is kNone for a document that has no place.
  Matrix<float> coordinates;
  std::vector<float> novelty;
  IndexedRows rows;
  // These two are empty unless there is an index over the coordinates, which holds each distinct
  // point once.
  std::vector<RowId> point_of;
  IndexedRows points;
  std::vector<std::string> texts;
  std::vector<TermCounts> terms;
  PassageSet passages = {};

  // Gives the documents a copy of their feature rows, and an exact index unless `context` is given
  // for building the best one. On entry, row_of only tells which have a place.
  Status SetRows(std::span<const FeatureRow> features, const CorpusRules& rules,
                 const Context* context);

  // Does the same for rows that row_of already numbers.
  Status SetRows(RowStore store, const CorpusRules& rules, const Context* context);

  // Returns whether the coordinates are too long for a tree, and so many that a graph is far
  // quicker than a scan.
  bool WantsPointIndex(const CorpusRules& rules) const;
  // Sets `points` and `point_of` if WantsPointIndex is true.
  Status IndexPoints(const CorpusRules& rules, const Context& context);

  // These leave out `rows`, which may be the map's.
  static StatusOr<Placements> Load(IndexedRows rows, const CorpusRules& rules,
                                   SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

}  // namespace lowdim
