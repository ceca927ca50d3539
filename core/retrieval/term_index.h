// Okapi BM25. Among N documents of mean length L, let n have the term t, and let a document of
// length l have it c times. For a query that has it q times,
//
//   score = sum over t of  w(t) c / (c + k1 (1 - b + b l / L)),
//   w(t)  = q (k1 + 1) ln(1 + (N - n + 0.5) / (n + 0.5)),   with k1 = 1.2 and b = 0.75.
//
// No score reaches the sum of the w(t).
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/base/bitset.h"
#include "core/features/text/term_counts.h"
#include "core/neighbors/neighbor.h"
#include "core/neighbors/postings.h"

namespace lowdim {

class TermRarity;

struct WeightedTerm {
  TermId term;
  double weight;
  // If this is false, the term adds only to the scores of documents that another term found.
  bool finds = true;
};

// Returns w(t) as defined above.
double Bm25Weight(size_t in_query, size_t documents_with_term, size_t documents);

// Returns the score of one text, which is in no index. The query must be ordered by term.
double Bm25Score(std::span<const WeightedTerm> query, double mean_length, const TermCounts& text);

// Returns the score of a text of mean length that has a term of this weight once.
double Bm25OfOneMatch(double weight);

// Returns the best of the allowed documents that have a score. Their "distance" is minus that.
std::vector<Neighbor> BestScored(std::span<const double> scores, size_t count, Ties ties,
                                 const Bitset& allowed);

// An inverted index of some documents' terms. The caller supplies N, n and L, since they span many
// such indexes. It is immutable, and so thread-safe.
class TermIndex {
 public:
  explicit TermIndex(std::span<const TermCounts> documents);

  size_t LengthOf(RowId document) const { return lengths_[document]; }
  SparseRow PostingsOf(TermId term) const { return postings_.Find(term); }
  size_t CountWith(TermId term) const { return postings_.Find(term).size(); }
  size_t CountWith(TermId term, const Bitset& among) const;
  // The table is built on first use.
  const TermRarity& rarity() const;

  // Returns the score of each document.
  std::vector<double> Score(std::span<const WeightedTerm> query, double mean_length) const;

 private:
  Postings postings_;
  std::vector<uint32_t> lengths_;
  mutable std::once_flag rarity_built_;
  mutable std::shared_ptr<const TermRarity> idf_;
};

}  // namespace lowdim
