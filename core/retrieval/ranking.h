// Ranks documents for a probe, by distance and then by ID, byte by byte.
//
//   mode        distance                              score
//   embedding   under the output metric               1 / (1 + distance), or the cosine
//   hamming     bits that differ                      the share of bits that agree
//   input       under the input metric                as in the embedding
//   ... texts   1 - score / its bound (term_index.h)  BM25
//   hybrid      1 - score / (2 / 61)                  the sum of 1 / (60 + rank) in embedding and
//                                                     input mode, each cut at 100 or at `count`
//   relevance   see relevance.h
//
// In input mode, texts with vectors are ranked by those. In relevance mode, documents other than
// texts are ranked as in input mode. A map that could only spoil the input's ranking has no part in
// hybrid mode, and the input's ranks then count twice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/features/featurizer.h"
#include "core/retrieval/hit.h"
#include "core/retrieval/selection.h"

namespace lowdim {

enum class SearchMode : uint8_t { kEmbedding, kInput, kHamming, kHybrid, kRelevance };

inline bool NeedsMap(SearchMode mode) {
  return mode != SearchMode::kInput && mode != SearchMode::kRelevance;
}

// A probe is a query in the form that documents are compared with: its features and its
// coordinates.
struct Probe {
  Features features;
  std::vector<float> coordinates;  // Input mode does not need them.
  // This says why the map gave it no coordinates, or is OK. A text without them can still be
  // searched for by its terms.
  Status unplaced;
  // If the probe stands for a stored document, that document is left out of the ranking.
  const Document* self = nullptr;

  static Probe Of(const StoredDocument& stored);
};

struct RankOptions {
  SearchMode mode = SearchMode::kInput;
  size_t count = 10;
  bool keep_ties = false;  // If it is set, documents as near as the last hit are returned too.
  double max_distance = std::numeric_limits<double>::infinity();
  Effort effort = {};
  size_t offset = 0;  // This many hits are skipped before the `count` that are returned.
  // These two apply to relevance mode. By default scores are spread if the query has words.
  double vector_weight = 0.5;
  std::optional<double> spread = std::nullopt;
};

inline Hit HitOf(const StoredDocument& stored, double distance, double score) {
  return {&stored.document(), distance, score, stored.text(), stored.segment, stored.number};
}

// Returns the hits, the best first. An error means that this probe has no answer.
StatusOr<std::vector<Hit>> Rank(const Selection& selection, const Probe& probe,
                                const RankOptions& options);

}  // namespace lowdim
