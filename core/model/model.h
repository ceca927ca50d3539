#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/model/map.h"
#include "core/retrieval/classifier.h"

namespace lowdim {

// A map, and its documents at one moment. Copies are cheap and share nearly everything. Immutable,
// and so thread-safe.
class Model {
 public:
  Model(std::shared_ptr<const Map> map, Corpus corpus)
      : map_(std::move(map)), corpus_(std::move(corpus)) {}

  // The map and the documents that it was fitted with. Corpus saves what was written since.
  static StatusOr<Model> LoadFitted(SectionReader& reader);
  void SaveFitted(SectionWriter& writer) const;

  const Map& map() const { return *map_; }
  const Corpus& corpus() const { return corpus_; }
  Model WithCorpus(Corpus corpus) const { return {map_, std::move(corpus)}; }

  // For one input. For many, or with a filter, make a Selection or a Classifier once.
  StatusOr<std::vector<Hit>> Search(Input input, size_t top, SearchMode mode) const {
    LOWDIM_ASSIGN_OR_RETURN(const Probe probe, map_->ProbeFor(input, mode));
    return Rank(Selection(corpus_), probe, {.mode = mode, .count = top});
  }
  StatusOr<Classification> Classify(Input input, const ClassifyOptions& options) const {
    LOWDIM_ASSIGN_OR_RETURN(const Probe probe, map_->ProbeFor(input, options.mode));
    return Classifier(corpus_, options, {}, map_->scorer()).Classify(probe);
  }

 private:
  std::shared_ptr<const Map> map_;
  Corpus corpus_;
};

}  // namespace lowdim
