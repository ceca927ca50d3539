#include "core/retrieval/term_index.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/retrieval/term_rarity.h"

namespace lowdim {
namespace {

constexpr double kSaturation = 1.2;     // k1
constexpr double kLengthWeight = 0.75;  // b

}  // namespace

double Bm25Weight(size_t in_query, size_t documents_with_term, size_t documents) {
  const auto with = static_cast<double>(documents_with_term);
  return in_query * (kSaturation + 1) * std::log1p((documents - with + 0.5) / (with + 0.5));
}

double Bm25Score(std::span<const WeightedTerm> query, double mean_length, const TermCounts& text) {
  double length = 0;
  for (const TermCount& one : text) length += static_cast<double>(one.count);
  const double damping = kSaturation * (1 - kLengthWeight + kLengthWeight * length / mean_length);
  double score = 0;
  bool is_found = false;
  const auto add = [&](const WeightedTerm& asked, const TermCount& held) {
    const auto times = static_cast<double>(held.count);
    score += asked.weight * times / (times + damping);
    is_found |= asked.finds;
  };
  // A query may be a whole long document, so the shorter list is looked up in the longer.
  if (query.size() <= text.size()) {
    for (const WeightedTerm& asked : query) {
      const auto held = std::ranges::lower_bound(text, asked.term, {}, &TermCount::term);
      if (held != text.end() && held->term == asked.term) add(asked, *held);
    }
  } else {
    for (const TermCount& held : text) {
      const auto asked = std::ranges::lower_bound(query, held.term, {}, &WeightedTerm::term);
      if (asked != query.end() && asked->term == held.term) add(*asked, held);
    }
  }
  return is_found ? score : 0;
}

double Bm25OfOneMatch(double weight) { return weight / (1 + kSaturation); }

TermIndex::TermIndex(std::span<const TermCounts> documents)
    : postings_(documents.size(),
                [&](size_t i, const Postings::Add& add) {
                  for (const auto& [term, count] : documents[i])
                    add(term, static_cast<float>(count));
                }),
      lengths_(documents.size()) {
  for (size_t i = 0; i < documents.size(); ++i) {
    for (const TermCount& one : documents[i]) lengths_[i] += one.count;
  }
}

size_t TermIndex::CountWith(TermId term, const Bitset& among) const {
  return std::ranges::count_if(postings_.Find(term),
                               [&](const SparseEntry& entry) { return among[entry.index]; });
}

const TermRarity& TermIndex::rarity() const {
  std::call_once(rarity_built_,
                 [&] { idf_ = std::make_shared<TermRarity>(postings_, lengths_.size()); });
  return *idf_;
}

std::vector<double> TermIndex::Score(std::span<const WeightedTerm> query,
                                     double mean_length) const {
  const double base = kSaturation * (1 - kLengthWeight);
  const double per_word = kSaturation * kLengthWeight / mean_length;
  std::vector<double> scores(lengths_.size());
  for (const bool finding : {true, false}) {
    for (const auto& [term, weight, finds] : query) {
      if (finds != finding) continue;
      for (const auto& [document, times] : postings_.Find(term)) {
        if (!finds && scores[document] == 0) continue;
        scores[document] += weight * times / (times + base + per_word * lengths_[document]);
      }
    }
  }
  return scores;
}

std::vector<Neighbor> BestScored(std::span<const double> scores, size_t count, Ties ties,
                                 const Bitset& allowed) {
  NearestSet best(count, ties);
  allowed.ForEach([&](size_t document) {
    if (scores[document] > 0) best.Offer(static_cast<float>(-scores[document]), document);
  });
  return std::move(best).Take();
}

}  // namespace lowdim
