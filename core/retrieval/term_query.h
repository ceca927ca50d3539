#pragma once

#include <cstdint>
#include <vector>

#include "core/retrieval/corpus.h"

namespace lowdim {

// What BM25 counts as a document.
enum class TextUnit : uint8_t { kWholeText, kPassage };

// A query's terms with their weights in BM25 (term_index.h). The statistics are those of every live
// document, so a filter changes no weight.
//
// Function words weigh a fifth, and find nothing unless the query has no other word. A rough query
// takes all words alike, but only the weightiest 64.
struct TermQuery {
  std::vector<WeightedTerm> terms;  // It lists, in order, only those that some document has.
  double mean_length = 1;
  double bound = 0;  // No score reaches this.
  // This is the score of a text of mean length that has each of the query's words once, be they in
  // the corpus or not, function words aside.
  double full_match = 0;

  static TermQuery For(const TermCounts& text, const Corpus& corpus, TextUnit unit,
                       Effort effort = {});
};

Status NoKnownWord();

}  // namespace lowdim
