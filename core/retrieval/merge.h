// This file merges a corpus's segments, and decides when to.
//
// Segments fall into tiers by size, each 8 times the last. When a tier has 8, they become one of
// the next, so a document is copied and indexed once for each eightfold growth, and a search visits
// at most 7 segments a tier. A segment is also made anew once a third of it is hidden, or if it
// lacks an index.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/retrieval/corpus.h"

namespace lowdim {

// A large merge takes minutes, and small ones must go on beside it.
enum class MergeSize : uint8_t { kSmall, kLarge };

// Returns the parts to merge next, or none if no merge is due.
std::vector<Corpus::Part> PlanMerge(const Corpus& corpus, MergeSize size);

// Returns a copy of the live documents, with no rows yet. `features` receives a view of each one's
// row.
StatusOr<Placements> CopyLive(std::span<const Corpus::Part> parts, const CorpusRules& rules,
                              std::vector<FeatureRow>& features);

// Returns the memory needed to merge these written parts and to build their index.
uint64_t BytesToMerge(std::span<const Corpus::Part> parts);

// Returns one segment that holds the live documents of all the parts.
StatusOr<std::shared_ptr<const Segment>> Merge(std::span<const Corpus::Part> parts,
                                               const CorpusRules& rules, const Context& context);

}  // namespace lowdim
