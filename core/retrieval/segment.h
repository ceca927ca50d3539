#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bitset.h"
#include "core/io/footprint.h"
#include "core/retrieval/attribute_index.h"
#include "core/retrieval/coordinate_space.h"
#include "core/retrieval/passage_index.h"
#include "core/retrieval/placements.h"
#include "core/retrieval/term_index.h"

namespace lowdim {

// A segment is one batch of a corpus's documents, with all that it takes to search them. They are
// numbered in order of ID, byte by byte, so the lower number wins a tie. It is immutable, and so
// thread-safe.
class Segment {
 public:
  // IDs must differ from each other.
  Segment(Placements placements, const CorpusRules& rules);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  size_t size() const { return placed_.size(); }
  const Placements& contents() const { return contents_; }
  const Bitset& placed() const { return placed_; }
  const Bitset& labelled() const { return labelled_; }

  // labels() lists the distinct labels. LabelOf returns the index of a document's label among them,
  // or kNone.
  std::span<const std::string_view> labels() const { return labels_; }
  RowId LabelOf(size_t document) const { return label_of_[document]; }
  // Returns how many of these documents have each label.
  std::vector<size_t> CountLabels(const Bitset& among) const;
  std::string_view TextOf(size_t document) const;
  // Returns an empty row for a text without a vector, and for a document that the map could not
  // place.
  FeatureRow FeaturesOf(size_t document) const;

  // Returns the first document whose ID is not before this one.
  size_t LowerBound(std::string_view id) const;
  std::optional<size_t> Find(std::string_view id) const;
  // Returns the documents whose IDs have this NameKey, but are spelled otherwise.
  auto Respelled(const std::string& key) const { return respelled_.equal_range(key); }

  // Returns whether its inputs or coordinates are scanned, though there are enough for a graph to
  // pay.
  bool wants_index() const { return wants_index_; }

  const CoordinateSpace& coordinates() const { return coordinates_; }
  const PanelScan<uint64_t>& codes() const { return codes_; }
  // Texts have terms and passages. Other documents have inputs, and so do texts with vectors. Each
  // returns null otherwise.
  const InputSpace* inputs() const { return inputs_.get(); }
  const TermIndex* terms() const { return terms_.get(); }
  const PassageIndex* passages() const { return passages_.get(); }
  // The index is built on first use.
  const AttributeIndex& attributes() const;

  // These two apply to a segment that was written after the fit, and so has rows of its own.
  void Save(SectionWriter& writer) const;
  const Footprint& footprint() const;

 private:
  Placements contents_;
  Bitset placed_;
  Bitset labelled_;
  std::vector<std::string_view> labels_;
  std::vector<RowId> label_of_;
  std::vector<size_t> label_counts_;
  std::multimap<std::string, RowId> respelled_;
  bool joins_spellings_;
  bool wants_index_ = false;
  CoordinateSpace coordinates_;
  PanelScan<uint64_t> codes_;
  std::unique_ptr<InputSpace> inputs_;
  std::unique_ptr<TermIndex> terms_;
  std::unique_ptr<PassageIndex> passages_;
  mutable std::once_flag measured_;
  mutable Footprint footprint_;
  mutable std::once_flag attributes_built_;
  mutable std::unique_ptr<AttributeIndex> attributes_;
};

}  // namespace lowdim
