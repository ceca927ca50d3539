#include "core/retrieval/corpus.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/retrieval/merge.h"

namespace lowdim {
namespace {

// Segments this small are merged by the write itself, so that single writes cannot outrun merging.
constexpr size_t kMaxMergedByWriter = 1024;

double Percentile(std::vector<float>& values, size_t percent) {
  if (values.empty()) return 0;
  const auto place = values.begin() + values.size() * percent / 100;
  std::ranges::nth_element(values, place);
  return *place;
}

std::vector<std::string_view> IdsOf(const Segment& segment) {
  std::vector<std::string_view> ids;
  ids.reserve(segment.size());
  for (const Document& document : segment.contents().documents) ids.emplace_back(document.id);
  return ids;
}

StatusOr<std::shared_ptr<const Segment>> LoadSegment(const CorpusRules& rules,
                                                     SectionReader& reader) {
  IndexedRows rows;
  if (!rules.traits.columns_are_terms) {
    LOWDIM_ASSIGN_OR_RETURN(rows,
                            IndexedRows::Load(rules.traits.is_sparse, rules.features, reader));
  }
  LOWDIM_ASSIGN_OR_RETURN(Placements placements, Placements::Load(std::move(rows), rules, reader));
  return std::make_shared<Segment>(std::move(placements), rules);
}

}  // namespace

// Where documents are hidden, counting those with a term takes a pass over its postings. So a
// corpus remembers the counts of common terms.
struct Corpus::CountedTerms {
  std::mutex mutex;
  std::unordered_map<TermId, size_t> counts;
};

Corpus::Corpus(std::shared_ptr<const CorpusRules> rules, Placements fitted)
    : rules_(std::move(rules)),
      parts_{PartOf(std::make_shared<Segment>(std::move(fitted), *rules_))},
      counted_(std::make_shared<CountedTerms>()) {}

StatusOr<Corpus> Corpus::LoadChanges(SectionReader& reader) const {
  LOWDIM_ASSIGN_OR_RETURN(const size_t count, reader.ReadValue<size_t>("segments", 1, SIZE_MAX));
  Corpus corpus = *this;
  corpus.parts_.clear();
  corpus.counted_ = std::make_shared<CountedTerms>();
  for (size_t i = 0; i < count; ++i) {
    LOWDIM_ASSIGN_OR_RETURN(auto segment,
                            i == 0 ? parts_[0].segment : LoadSegment(*rules_, reader));
    Part& part = corpus.parts_.emplace_back(PartOf(std::move(segment)));
    LOWDIM_ASSIGN_OR_RETURN(const auto hidden, reader.ReadList<RowId>("hidden"));
    if (std::ranges::any_of(hidden, [&](RowId number) { return number >= part.size; })) {
      return reader.Damaged("does not fit its segment");
    }
    Hide(hidden, part);
  }
  return corpus;
}

void Corpus::SaveChanges(SectionWriter& writer) const {
  writer.WriteValue("segments", parts_.size());
  for (const Part& part : parts_) {
    if (&part != parts_.data()) part.segment->Save(writer);
    std::vector<RowId> hidden;
    Bitset(part.live->size(), true).Without(*part.live).ForEach([&](RowId i) {
      hidden.push_back(i);
    });
    writer.WriteList("hidden", hidden);
  }
}

size_t Corpus::size() const {
  size_t size = 0;
  for (const Part& part : parts_) size += part.size;
  return size;
}

Footprint Corpus::Part::LiveFootprint() const {
  const double share = 1.0 * size / segment->size();
  const Footprint& all = segment->footprint();
  return {static_cast<uint64_t>(share * all.held), static_cast<uint64_t>(share * all.passing)};
}

Footprint Corpus::WrittenFootprint() const {
  Footprint sum;
  for (const Part& part : parts().subspan(1)) sum = sum + part.segment->footprint();
  return sum;
}

size_t Corpus::CountClasses() const {
  std::unordered_set<std::string_view> labels;
  for (const Part& part : parts_) {
    const Segment& segment = *part.segment;
    Bitset used(segment.labels().size());
    part.live->ForEach([&](size_t i) {
      const bool can_be_found = segment.placed()[i] || rules_->traits.columns_are_terms;
      if (segment.labelled()[i] && can_be_found) used.Set(segment.LabelOf(i));
    });
    used.ForEach([&](size_t label) { labels.insert(segment.labels()[label]); });
  }
  return labels.size();
}

size_t Corpus::CountWith(TermId term) const {
  constexpr size_t kLeastRemembered = 256;
  size_t count = 0;
  size_t to_pass_over = 0;
  for (const Part& part : parts_)
    (part.hides_any() ? to_pass_over : count) += part.segment->terms()->CountWith(term);
  if (to_pass_over == 0) return count;
  if (to_pass_over >= kLeastRemembered) {
    const std::lock_guard lock(counted_->mutex);
    if (const auto known = counted_->counts.find(term); known != counted_->counts.end())
      return known->second;
  }
  for (const Part& part : parts_)
    count += part.hides_any() ? part.segment->terms()->CountWith(term, *part.live) : 0;
  if (to_pass_over < kLeastRemembered) return count;
  const std::lock_guard lock(counted_->mutex);
  return counted_->counts[term] = count;
}

Drift Corpus::MeasureDrift() const {
  if (!rules_->has_map) return {};
  Drift drift{.added = size() - parts_[0].size,
              .removed = parts_[0].segment->size() - parts_[0].size};
  std::vector<float> novelty;
  for (const Part& part : parts().subspan(1)) {
    part.live->ForEach([&](size_t i) {
      if (part.segment->placed()[i]) novelty.push_back(part.segment->contents().novelty[i]);
    });
  }
  drift.added_unplaced = drift.added - novelty.size();
  drift.median_novelty = Percentile(novelty, 50);
  drift.high_novelty = Percentile(novelty, 90);
  return drift;
}

std::optional<StoredDocument> Corpus::Find(std::string_view id) const {
  for (const Part& part : parts_) {
    const std::optional<size_t> number = part.segment->Find(id);
    if (number && (*part.live)[*number]) return StoredDocument{part.segment.get(), *number};
  }
  return std::nullopt;
}

std::optional<StoredDocument> Corpus::FindAnySpelling(std::string_view id) const {
  if (const std::optional<StoredDocument> same = Find(id); same || !rules_->joins_spellings)
    return same;
  const std::string key = NameKey(id);
  for (const Part& part : parts_) {
    for (auto [one, end] = part.segment->Respelled(key); one != end; ++one) {
      if ((*part.live)[one->second]) return StoredDocument{part.segment.get(), one->second};
    }
  }
  return key == id ? std::nullopt : Find(key);
}

Spellings Corpus::LabelSpellings() const {
  Spellings spellings(rules_->joins_spellings);
  for (const Part& part : parts_) {
    const std::vector<size_t> counts = part.segment->CountLabels(*part.live);
    for (size_t label = 0; label < counts.size(); ++label) {
      if (counts[label] > 0) spellings.Of(part.segment->labels()[label]);
    }
  }
  return spellings;
}

StatusOr<Corpus> Corpus::With(std::shared_ptr<const Segment> written) const {
  Corpus next = *this;
  next.HideIds(IdsOf(*written));
  next.parts_.push_back(PartOf(std::move(written)));
  next.Tidy();
  while (next.parts_.size() > 2) {
    const std::span<const Part> pair = next.parts().last(2);
    // Merging only like with like copies each document a logarithmic number of times.
    if (pair[0].size + pair[1].size > kMaxMergedByWriter || pair[0].size > 2 * pair[1].size) break;
    LOWDIM_ASSIGN_OR_RETURN(auto merged, Merge(pair, *rules_, Context()));
    next = next.WithMerged(pair, std::move(merged));
  }
  return next;
}

Corpus Corpus::Without(std::span<const std::string> ids) const {
  Corpus next = *this;
  next.HideIds(ids);
  next.Tidy();
  return next;
}

Corpus Corpus::WithMerged(std::span<const Part> sources,
                          std::shared_ptr<const Segment> merged) const {
  Corpus next = *this;
  std::vector<RowId> gone;
  for (const Part& source : sources) {
    const auto now = std::ranges::find(next.parts_, source.segment, &Part::segment);
    const bool is_here = now != next.parts_.end();
    (is_here ? source.live->Without(*now->live) : *source.live).ForEach([&](size_t i) {
      gone.push_back(merged->LowerBound(source.segment->contents().documents[i].id));
    });
    if (is_here) next.parts_.erase(now);
  }
  Hide(gone, next.parts_.emplace_back(PartOf(std::move(merged))));
  next.Tidy();
  return next;
}

Corpus::Part Corpus::PartOf(std::shared_ptr<const Segment> segment) {
  Part part{.live = std::make_shared<Bitset>(segment->size(), true), .size = segment->size()};
  if (const TermIndex* terms = segment->terms()) {
    for (RowId i = 0; i < part.size; ++i) {
      part.words += terms->LengthOf(i);
      part.passages += segment->passages()->CountPassages(i);
      part.passage_words += segment->passages()->CountWords(i);
    }
  }
  part.segment = std::move(segment);
  return part;
}

void Corpus::Hide(std::span<const RowId> documents, Part& part) {
  if (documents.empty()) return;
  const auto live = std::make_shared<Bitset>(*part.live);
  for (const RowId document : documents) {
    if (!(*live)[document]) continue;
    live->Clear(document);
    --part.size;
    if (part.segment->terms() == nullptr) continue;
    part.words -= part.segment->terms()->LengthOf(document);
    part.passages -= part.segment->passages()->CountPassages(document);
    part.passage_words -= part.segment->passages()->CountWords(document);
  }
  part.live = live;
}

template <typename Ids>
void Corpus::HideIds(const Ids& ids) {
  for (Part& part : parts_) {
    std::vector<RowId> found;
    for (const std::string_view id : ids) {
      if (const std::optional<size_t> number = part.segment->Find(id)) found.push_back(*number);
    }
    Hide(found, part);
  }
}

void Corpus::Tidy() {
  counted_ = std::make_shared<CountedTerms>();
  std::ranges::stable_sort(std::span(parts_).subspan(1), std::greater(), &Part::size);
  while (parts_.size() > 1 && parts_.back().size == 0) parts_.pop_back();
}

}  // namespace lowdim
