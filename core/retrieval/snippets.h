#pragma once

#include <string_view>
#include <vector>

#include "core/features/extractor.h"
#include "core/retrieval/ranking.h"
#include "core/retrieval/term_query.h"

namespace lowdim {

// Both parts point into the document's text.
struct Snippet {
  std::string_view text;
  std::vector<std::string_view> matches;  // These are the query's words in it, in order.
};

// Finds the passage of a text that answers a probe best: the one with the greatest sum of its
// cosine and its BM25 score, taken as a share of a full match. The arguments of the constructor
// must outlive it.
class SnippetFinder {
 public:
  SnippetFinder(const Corpus& corpus, const Extractor& extractor, const Probe& probe);

  Snippet Find(const Hit& hit) const;

 private:
  std::string_view BestPassage(const Hit& hit) const;

  const Extractor& extractor_;
  const Probe& probe_;
  TermQuery query_;
  std::vector<TermId> shown_;  // These terms are marked, and are in ascending order.
};

}  // namespace lowdim
