#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/retrieval/passage_set.h"
#include "core/retrieval/term_index.h"

namespace lowdim {

// Scores a segment's texts by their best passages. A text that was not split is its own one
// passage. It is immutable, and so thread-safe.
class PassageIndex {
 public:
  // The arguments must outlive it. `vectors` is null unless the documents have some.
  PassageIndex(const PassageSet& set, size_t documents, const TermIndex& terms,
               const InputSpace* vectors);

  // These list a document's entries in the set, of which it has none unless it was split.
  std::span<const RowId> TermsOf(size_t document) const;
  std::span<const RowId> RowsOf(size_t document) const;
  FeatureRow VectorAt(RowId entry) const { return set_.rows.store->rows()[set_.row_of[entry]]; }

  // These describe the passages as BM25 sees them.
  size_t CountPassages(size_t document) const;
  size_t CountWords(size_t document) const;
  size_t CountWith(TermId term, const Bitset& among) const;

  // Returns each document's best BM25 score.
  std::vector<double> Score(std::span<const WeightedTerm> query, double mean_length) const;

  // Returns at least the `count` nearest of the allowed documents, if there are so many, in no
  // order. Each allowed document must have a vector.
  std::vector<Neighbor> Search(const FeatureRow& query, size_t count, const Bitset& allowed,
                               Effort effort) const;

 private:
  const PassageSet& set_;
  const TermIndex& whole_terms_;
  const InputSpace* whole_vectors_;
  TermIndex terms_;
  std::optional<InputSpace> vectors_;
  RowLists terms_of_;  // Each of these two is empty if it would list nothing.
  RowLists rows_of_;
};

}  // namespace lowdim
