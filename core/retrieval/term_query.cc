#include "core/retrieval/term_query.h"

#include <algorithm>
#include <functional>

namespace lowdim {
namespace {

size_t CountPassagesWith(TermId term, const Corpus& corpus) {
  size_t count = 0;
  for (const Corpus::Part& part : corpus.parts())
    count += part.segment->passages()->CountWith(term, *part.live);
  return count;
}

}  // namespace

TermQuery TermQuery::For(const TermCounts& text, const Corpus& corpus, TextUnit unit,
                         Effort effort) {
  constexpr double kFunctionWeight = 0.2;
  constexpr size_t kMostRoughTerms = 64;
  size_t units = 0;
  size_t words = 0;
  for (const Corpus::Part& part : corpus.parts()) {
    units += unit == TextUnit::kPassage ? part.passages : part.size;
    words += unit == TextUnit::kPassage ? part.passage_words : part.words;
  }
  TermQuery query;
  if (words == 0) return query;
  query.mean_length = static_cast<double>(words) / static_cast<double>(units);
  for (const auto& [term, count] : text) {
    const size_t with_term =
        units == corpus.size() ? corpus.CountWith(term) : CountPassagesWith(term, corpus);
    const double weight = Bm25Weight(count, with_term, units);
    const bool finds = !std::ranges::binary_search(corpus.rules().function_terms, term);
    if (finds) query.full_match += Bm25OfOneMatch(weight);
    if (with_term > 0) query.terms.push_back({term, weight, finds});
  }
  const bool all_alike = effort.is_rough || std::ranges::none_of(query.terms, &WeightedTerm::finds);
  for (WeightedTerm& one : query.terms) {
    one.finds |= all_alike;
    if (!one.finds) one.weight *= kFunctionWeight;
    query.bound += one.weight;
  }
  if (effort.is_rough && query.terms.size() > kMostRoughTerms) {
    std::ranges::stable_sort(query.terms, std::greater(), &WeightedTerm::weight);
    query.terms.resize(kMostRoughTerms);
    std::ranges::sort(query.terms, {}, &WeightedTerm::term);
  }
  return query;
}

Status NoKnownWord() {
  return Error(StatusCode::kFailedPrecondition, "the text has no word that any document has");
}

}  // namespace lowdim
