// This file defines the measures that score a map, and the data that they are taken on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/classify/classifier.h"
#include "core/features/records.h"
#include "core/quality/estimate.h"
#include "lowdim/v1/measures.pb.h"

namespace lowdim {

enum class Measure : uint8_t {
  // These are measured on documents that the map has not seen.
  kAccuracy,
  kPrecision,
  kNdcg,
  kRecall,
  kReconstructionError,
  // These are measured on the map's own training rows. See quality/.
  kShape,
  kUnfolding,
  kTrustworthiness,
  kContinuity,
  kNeighborRecall,
};

inline bool IsHeldOut(Measure measure) { return measure <= Measure::kReconstructionError; }
inline bool NeedsLabels(Measure measure) { return measure <= Measure::kPrecision; }
inline bool NeedsJudgements(Measure measure) {
  return measure == Measure::kNdcg || measure == Measure::kRecall;
}
inline bool LowerIsBetter(Measure measure) { return measure == Measure::kReconstructionError; }

// The API counts the measures in the same order, from 1.
static_assert(static_cast<int>(Measure::kNeighborRecall) + 1 == v1::MEASURE_NEIGHBOR_RECALL);
inline v1::Measure MeasureToProto(Measure measure) {
  return static_cast<v1::Measure>(static_cast<int>(measure) + 1);
}
// The measure must be a known one, and not the unspecified one.
inline Measure MeasureFromProto(v1::Measure measure) { return static_cast<Measure>(measure - 1); }

// Returns a name for messages, such as "accuracy" or "nDCG".
std::string_view NameOf(Measure measure);

// A value for each item that was scored, or NaN for one that the measure does not apply to.
using ItemScores = std::vector<double>;

Estimate Summarize(Measure measure, const ItemScores& scores);
size_t CountScored(const ItemScores& scores);

struct Protocol {
  size_t folds = 5;
  size_t max_held_out = 4000;  // Folds are cut short, or left out, to hold out no more.
  // Trustworthiness, continuity and neighbour recall sample this many rows.
  size_t sample_rows = 2000;
  size_t top = 10;  // This is the k of those three, and of precision, nDCG and recall.
  SearchMode mode = SearchMode::kEmbedding;
  // If it is set, nDCG and recall rank as Search does by default, and not in `mode`.
  bool judges_default_search = false;
  ClassifierKind classifier = ClassifierKind::kNearest;
  uint64_t seed = 0;
};

// Relevance grades by document ID. A grade above 0 means relevant.
using Grades = std::map<std::string, double>;

// The user's own queries, which take the place of folds.
struct TestSet {
  Records records;
  std::vector<Grades> grades = {};  // There is one entry for each record, or none at all.

  bool has_labels() const;
  bool has_judgements() const;
};

}  // namespace lowdim
