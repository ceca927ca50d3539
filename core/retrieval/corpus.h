#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/features/names.h"
#include "core/retrieval/segment.h"

namespace lowdim {

// A reference to a document in a corpus. It is valid as long as the corpus is.
struct StoredDocument {
  const Segment* segment;
  size_t number;

  const Document& document() const { return segment->contents().documents[number]; }
  std::string_view text() const { return segment->TextOf(number); }
  float novelty() const { return segment->contents().novelty[number]; }
  // Returns an empty span if the map could not give the document coordinates.
  std::span<const float> coordinates() const {
    return segment->placed()[number] ? segment->contents().coordinates[number]
                                     : std::span<const float>();
  }
};

// How far a corpus has moved from the one that its map was fitted with.
struct Drift {
  size_t added = 0;           // These were written since the fit, and are still present.
  size_t added_unplaced = 0;  // These added documents got no coordinates from the map.
  size_t removed = 0;         // These were in the fit, and have since been deleted or replaced.
  // Both novelties are taken over the added documents that have coordinates, and are 0 if there are
  // none.
  double median_novelty = 0;
  double high_novelty = 0;  // This is the 90th percentile.
};

// A corpus holds a model's documents at one moment. It never changes: a write makes another corpus,
// which shares all but a few bits with this one, so that readers wait for nothing.
//
// The documents lie in segments, which are immutable batches with their own indexes. The first
// holds those that the map was fitted with and stays for good, since the map shares its rows. Each
// write adds a segment and hides the documents that it replaces. Merging keeps the segments few,
// gives the large ones an index, and drops what is hidden.
class Corpus {
 public:
  struct Part {
    std::shared_ptr<const Segment> segment;
    // A document is live unless a delete or a later write has hidden it.
    std::shared_ptr<const Bitset> live;
    size_t size = 0;  // This counts the live documents.
    // If they are texts, these are their total length, and the number and length of their passages.
    size_t words = 0;
    size_t passages = 0;
    size_t passage_words = 0;

    bool hides_any() const { return size < segment->size(); }
    // Returns the live documents' share of the footprint of a segment written after the fit.
    Footprint LiveFootprint() const;
  };

  Corpus(std::shared_ptr<const CorpusRules> rules, Placements fitted);

  // These load and save what was written since the fit. Call LoadChanges on the corpus of that fit.
  StatusOr<Corpus> LoadChanges(SectionReader& reader) const;
  void SaveChanges(SectionWriter& writer) const;

  const CorpusRules& rules() const { return *rules_; }
  std::span<const Part> parts() const { return parts_; }
  size_t size() const;
  // Returns the footprint of the segments that were written since the fit.
  Footprint WrittenFootprint() const;
  size_t CountClasses() const;
  // Returns how many of the documents, which must be texts, have the term.
  size_t CountWith(TermId term) const;
  Drift MeasureDrift() const;
  std::optional<StoredDocument> Find(std::string_view id) const;
  // Works like Find, but falls back on a document whose ID is another spelling of this one
  // (names.h).
  std::optional<StoredDocument> FindAnySpelling(std::string_view id) const;
  // Returns the spellings of the labels that the documents have.
  Spellings LabelSpellings() const;

  StatusOr<Corpus> With(std::shared_ptr<const Segment> written) const;
  Corpus Without(std::span<const std::string> ids) const;
  // Puts `merged` in the place of `sources`, which were parts of an earlier corpus. Whatever has
  // left them since is hidden in it.
  Corpus WithMerged(std::span<const Part> sources, std::shared_ptr<const Segment> merged) const;

 private:
  struct CountedTerms;

  static Part PartOf(std::shared_ptr<const Segment> segment);
  static void Hide(std::span<const RowId> documents, Part& part);
  template <typename Ids>
  void HideIds(const Ids& ids);
  void Tidy();

  std::shared_ptr<const CorpusRules> rules_;
  // The fitted part comes first, and then the others from the largest down.
  std::vector<Part> parts_;
  std::shared_ptr<CountedTerms> counted_;
};

}  // namespace lowdim
