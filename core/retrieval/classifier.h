#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include <optional>
#include <string_view>
#include <vector>

#include "core/retrieval/class_score.h"
#include "core/retrieval/coordinate_space.h"
#include "core/retrieval/ranking.h"

namespace lowdim {

// Voters weigh 1 / distance. If some are at distance 0, only they count.
enum class ClassifierKind : uint8_t {
  kNearest,    // The nearest labelled document votes, with any that are as near.
  kVote,       // The `voters` nearest labelled documents vote, with any as near as the last.
  kClassMean,  // The mean of each class votes. Only in the embedding.
  kSoftmax,    // The map's own scorer decides. Only in the embedding.
};

struct ClassifyOptions {
  ClassifierKind kind = ClassifierKind::kNearest;
  SearchMode mode = SearchMode::kEmbedding;
  size_t voters = 10;
  // No label is given if the nearest labelled document is farther than this.
  double max_distance = std::numeric_limits<double>::infinity();
};

// It points into the corpus, and is valid as long as that is.
struct Classification {
  std::string_view label;  // Empty beyond max_distance.
  // Best first. Of two equal classes, the one with the better-ranked voter comes first.
  std::vector<ClassScore> scores;
  std::optional<Hit> nearest;  // Only a scorer answers without it.
};

// Labels for probes, from the documents that pass a filter. The corpus must outlive it. Immutable,
// and so thread-safe.
class Classifier {
 public:
  // kSoftmax needs a scorer.
  Classifier(const Corpus& corpus, const ClassifyOptions& options, const Filter& filter = {},
             const ClassScorer* scorer = nullptr);

  bool has_voters() const { return scorer_ != nullptr || labelled_.Count() > 0; }

  // An error means that this probe has no answer.
  StatusOr<Classification> Classify(const Probe& probe) const;

 private:
  void FindClassMeans();

  ClassifyOptions options_;
  const ClassScorer* scorer_;  // If it decides.
  Selection labelled_;
  std::vector<std::string_view> labels_;  // Of the means, sorted.
  CoordinateSpace means_;
};

}  // namespace lowdim
