#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/features/extractor.h"
#include "core/features/records.h"
#include "core/graph/novelty.h"
#include "core/reducers/reducer.h"
#include "core/retrieval/ranking.h"

namespace lowdim {

struct Embedding {
  std::vector<float> coordinates;
  std::optional<float> novelty;
};

// Records that the map has placed (given coordinates), ready to be added to a corpus.
struct PlacedRecords {
  std::shared_ptr<const Segment> segment;
  std::vector<Status> unplaced;  // For each record, this says why it has no coordinates, or is OK.
};

CorpusRules RulesFor(const Extractor& extractor, size_t dim, Metric output_metric,
                     BinaryCoder coder, bool always_exact);

// A map is the function that a fit learns: input -> featurizer -> reducer -> coordinates and a
// binary code.
//
// The answer for an input depends on nothing else, and errors are as featurizer.h says. It is
// immutable, and so thread-safe.
class Map {
 public:
  struct Parts {
    Extractor extractor;
    // These are the rows of the fit's documents, with the training rows first.
    std::shared_ptr<const RowStore> rows;
    std::shared_ptr<const NeighborIndex> index;  // It covers only the training rows.
    std::unique_ptr<Reducer> reducer;
    // The kind of input is still open, and the extractor only stands in. See empty_model.h.
    bool is_blank = false;
  };

  Map(Parts parts, CorpusRules rules);

  static StatusOr<std::shared_ptr<const Map>> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  const Parts& parts() const { return parts_; }
  const std::shared_ptr<const CorpusRules>& rules() const { return rules_; }
  InputKind kind() const { return parts_.extractor.featurizer->kind(); }
  size_t input_size() const { return parts_.extractor.featurizer->input_size(); }
  const Columns& columns() const { return *parts_.extractor.columns; }
  size_t dim() const { return rules_->dim; }
  const ClassScorer* scorer() const { return parts_.reducer->scorer(); }
  bool can_reconstruct() const { return parts_.reducer->reconstructor() != nullptr; }

  StatusOr<Embedding> Embed(Input input, bool with_novelty = true) const;
  Embedding Reduce(const FeatureRow& features, bool with_novelty) const;

  // Returns the novelty that Embed would give, or 0 for a document with no coordinates.
  float NoveltyOf(const StoredDocument& stored) const;
  // Turns an input into a probe, the form in which it is compared with documents. It fails only for
  // a malformed input.
  StatusOr<Probe> ProbeFor(Input input, SearchMode mode) const;
  // Gives the records coordinates, and makes a segment of them. One malformed input fails the whole
  // call, and the error names it.
  StatusOr<PlacedRecords> Place(const Records& records, const Context& context,
                                const MemoryBudget& memory = {}) const;
  // Maps coordinates back to an input. can_reconstruct() must be true.
  StatusOr<std::vector<float>> Reconstruct(std::span<const float> coordinates) const;

 private:
  Parts parts_;
  std::shared_ptr<const CorpusRules> rules_;
  NoveltyScorer novelty_;  // It serves a reducer that computes no novelty itself.
};

}  // namespace lowdim
