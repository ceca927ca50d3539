#pragma once

#include <absl/container/flat_hash_map.h>

#include <cmath>

#include "core/features/text/term_counts.h"
#include "core/neighbors/postings.h"

namespace lowdim {

// TF-IDF weights, as in text_options.h, for every term of some documents. It is immutable.
class TermRarity {
 public:
  TermRarity(const Postings& postings, size_t documents) : of_unseen_(RarityOf(0, documents)) {
    idf_.reserve(postings.keys().size());
    for (const TermId term : postings.keys()) {
      idf_[term] = of_unseen_ - std::log(1.0 + postings.Find(term).size());
    }
  }

  static float RarityOf(size_t with_term, size_t documents) {
    return static_cast<float>(1 + std::log((1.0 + documents) / (1.0 + with_term)));
  }

  float RarityOf(TermId term) const {
    const auto known = idf_.find(term);
    return known == idf_.end() ? of_unseen_ : known->second;
  }

  static float Weigh(float rarity, uint64_t count) {
    return count == 1 ? rarity : rarity * (1 + std::log(static_cast<float>(count)));
  }

 private:
  float of_unseen_;
  absl::flat_hash_map<TermId, float> idf_;
};

}  // namespace lowdim
