#include "core/retrieval/snippets.h"

#include <algorithm>

#include "core/features/text/analyzer.h"
#include "core/features/text/passages.h"

namespace lowdim {

SnippetFinder::SnippetFinder(const Corpus& corpus, const Extractor& extractor, const Probe& probe)
    : extractor_(extractor),
      probe_(probe),
      query_(TermQuery::For(probe.features.terms, corpus, TextUnit::kPassage)) {
  // Function words are marked only in a query that has no others.
  const bool marks_all = query_.full_match == 0;
  for (const WeightedTerm& one : query_.terms) {
    if (marks_all || !std::ranges::binary_search(corpus.rules().function_terms, one.term))
      shown_.push_back(one.term);
  }
}

Snippet SnippetFinder::Find(const Hit& hit) const {
  constexpr std::string_view kSpaces = " \t\r\n";
  std::string_view text = BestPassage(hit);
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
  if (text.empty() || shown_.empty()) return {text};
  return {text, extractor_.analyzer->FindWords(text, shown_)};
}

std::string_view SnippetFinder::BestPassage(const Hit& hit) const {
  const std::vector<std::string_view> passages = SplitPassages(
      hit.text, extractor_.passage_bytes > 0 ? extractor_.passage_bytes : kUsualPassageBytes);
  if (passages.size() == 1) return passages[0];
  const PassageIndex& index = *hit.segment->passages();
  const std::span<const RowId> with_terms = index.TermsOf(hit.number);
  const std::span<const RowId> with_rows = index.RowsOf(hit.number);
  const bool uses_vectors = probe_.unplaced.ok() && with_rows.size() == passages.size();
  const double full_match = query_.full_match > 0 ? query_.full_match : query_.bound;
  std::vector<double> scores(passages.size());
  for (size_t i = 0; i < passages.size(); ++i) {
    if (uses_vectors)
      scores[i] = -SquaredDistance(probe_.features.row(), index.VectorAt(with_rows[i])) / 2;
    if (query_.terms.empty()) continue;
    const auto score = [&](const TermCounts& terms) {
      return Bm25Score(query_.terms, query_.mean_length, terms) / full_match;
    };
    scores[i] += with_terms.size() == passages.size()
                     ? score(hit.segment->contents().passages.terms[with_terms[i]])
                     : score(extractor_.analyzer->Count(passages[i]));
  }
  return passages[std::ranges::max_element(scores) - scores.begin()];
}

}  // namespace lowdim
