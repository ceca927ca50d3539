#include "core/retrieval/passage_index.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/base/groups.h"

namespace lowdim {

PassageIndex::PassageIndex(const PassageSet& set, size_t documents, const TermIndex& terms,
                           const InputSpace* vectors)
    : set_(set), whole_terms_(terms), whole_vectors_(vectors), terms_(set.terms) {
  if (!set.terms.empty()) terms_of_ = GroupMembers(set.document_of_terms, documents);
  if (set.row_of.empty()) return;
  rows_of_ = GroupMembers(set.document_of_row, documents);
  vectors_.emplace(set.rows, set.row_of);
}

std::span<const RowId> PassageIndex::TermsOf(size_t document) const {
  return terms_of_.size() == 0 ? std::span<const RowId>() : terms_of_[document];
}

std::span<const RowId> PassageIndex::RowsOf(size_t document) const {
  return rows_of_.size() == 0 ? std::span<const RowId>() : rows_of_[document];
}

size_t PassageIndex::CountPassages(size_t document) const {
  return std::max<size_t>(1, TermsOf(document).size());
}

size_t PassageIndex::CountWords(size_t document) const {
  size_t words = TermsOf(document).empty() ? whole_terms_.LengthOf(document) : 0;
  for (const RowId passage : TermsOf(document)) words += terms_.LengthOf(passage);
  return words;
}

size_t PassageIndex::CountWith(TermId term, const Bitset& among) const {
  const auto is_whole = [&](const SparseEntry& one) {
    return among[one.index] && TermsOf(one.index).empty();
  };
  const auto is_among = [&](const SparseEntry& one) {
    return among[set_.document_of_terms[one.index]];
  };
  return std::ranges::count_if(whole_terms_.PostingsOf(term), is_whole) +
         std::ranges::count_if(terms_.PostingsOf(term), is_among);
}

std::vector<double> PassageIndex::Score(std::span<const WeightedTerm> query,
                                        double mean_length) const {
  std::vector<double> scores = whole_terms_.Score(query, mean_length);
  for (const RowId document : set_.document_of_terms) scores[document] = 0;
  const std::vector<double> of_passages = terms_.Score(query, mean_length);
  for (size_t passage = 0; passage < of_passages.size(); ++passage) {
    double& best = scores[set_.document_of_terms[passage]];
    best = std::max(best, of_passages[passage]);
  }
  return scores;
}

std::vector<Neighbor> PassageIndex::Search(const FeatureRow& query, size_t count,
                                           const Bitset& allowed, Effort effort) const {
  Bitset whole = allowed;
  Bitset passages(set_.row_of.size());
  for (size_t passage = 0; passage < passages.size(); ++passage) {
    const RowId document = set_.document_of_row[passage];
    if (allowed[document]) passages.Set(passage);
    whole.Clear(document);
  }
  std::vector<Neighbor> found =
      whole_vectors_->Search(query, count, Ties::kLowerRow, {whole, whole.Count()}, effort);
  if (!vectors_) return found;
  // The nearest passages may all be of a few documents, so more are asked for until they are not.
  const size_t all = passages.Count();
  for (size_t asked = 2 * count;; asked *= 4) {
    std::vector<Neighbor> nearest =
        vectors_->Search(query, asked, Ties::kKeep, {passages, all}, effort);
    std::sort(nearest.begin(), nearest.end());
    std::vector<Neighbor> best;
    absl::flat_hash_set<RowId> seen;
    for (const Neighbor& one : nearest) {
      const RowId document = set_.document_of_row[one.row];
      if (seen.insert(document).second) best.push_back({one.squared_distance, document});
    }
    if (best.size() < count && asked < all) continue;
    found.insert(found.end(), best.begin(), best.end());
    return found;
  }
}

}  // namespace lowdim
