#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/features/featurizer.h"
#include "core/features/metric.h"
#include "core/features/text/term_counts.h"
#include "core/retrieval/binary_coder.h"

namespace lowdim {

// What a corpus knows of the map that placed its documents.
struct CorpusRules {
  FeatureTraits traits = {};
  // The documents are texts. They are kept with their terms, which a BM25 index ranks.
  bool has_terms = false;
  size_t features = 0;
  Metric input_metric = Metric::kEuclidean;
  double input_scale = 1;  // Features are this many times farther apart than their inputs.
  bool always_exact = false;

  // A model that has had no fit gives every document the one coordinate 0, which is never shown.
  bool has_map = true;
  size_t dim = 0;
  Metric output_metric = Metric::kEuclidean;
  BinaryCoder coder;
  bool fuses_embedding = false;  // This says whether hybrid mode uses the embedding's ranking.
  std::vector<TermId> function_terms = {};  // The terms of function words are in ascending order.
  // This says whether spellings of one ID or label count as the same. See names.h.
  bool joins_spellings = true;
  // This says that the map has been cut down to the documents of some moment, including added ones.
  // See erase.h.
  bool is_restricted = false;

  // Returns whether the documents are texts that have vectors beside their terms.
  bool has_terms_and_vectors() const { return has_terms && !traits.columns_are_terms; }
};

inline Status NoMapYet() {
  return Error(StatusCode::kFailedPrecondition,
               "the model has no map yet; refit it to learn one from its documents");
}

}  // namespace lowdim
