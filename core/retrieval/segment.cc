#include "core/retrieval/segment.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/base/groups.h"
#include "core/base/permute.h"
#include "core/features/names.h"

namespace lowdim {
namespace {

template <typename T>
void Reorder(std::span<const RowId> order, std::vector<T>& items) {
  if (!items.empty()) Permute(order, [&](size_t a, size_t b) { std::swap(items[a], items[b]); });
}

Placements SortedById(Placements all) {
  if (std::ranges::is_sorted(all.documents, {}, &Document::id)) return all;
  std::vector<RowId> order(all.documents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](RowId i) -> std::string_view { return all.documents[i].id; });
  Reorder(order, all.documents);
  Reorder(order, all.row_of);
  Reorder(order, all.point_of);
  Reorder(order, all.novelty);
  Reorder(order, all.texts);
  Reorder(order, all.terms);
  all.passages.Renumber(order);
  all.coordinates = GatherRows(all.coordinates.view(), order);
  return all;
}

}  // namespace

Segment::Segment(Placements placements, const CorpusRules& rules)
    : contents_(SortedById(std::move(placements))),
      placed_(contents_.documents.size()),
      labelled_(size()),
      label_of_(size(), kNone),
      joins_spellings_(rules.joins_spellings),
      wants_index_(contents_.WantsPointIndex(rules) || contents_.passages.WantsIndex(rules)),
      coordinates_(contents_.coordinates.view(), rules.output_metric, contents_.points,
                   contents_.point_of) {
  std::unordered_map<std::string_view, RowId> number_of_label;
  Matrix<uint64_t> codes(size(), rules.coder.words());
  for (size_t i = 0; i < size(); ++i) {
    if (contents_.row_of[i] != kNone) placed_.Set(i);
    std::ranges::copy(rules.coder.Encode(contents_.coordinates[i]), codes[i].begin());
    const std::string& id = contents_.documents[i].id;
    if (std::string key = NameKey(id); key != id) respelled_.emplace(std::move(key), i);
    const std::string& label = contents_.documents[i].label;
    if (label.empty()) continue;
    labelled_.Set(i);
    const auto [entry, is_new] = number_of_label.try_emplace(label, labels_.size());
    if (is_new) labels_.emplace_back(label);
    label_of_[i] = entry->second;
    label_counts_.resize(labels_.size());
    ++label_counts_[entry->second];
  }
  codes_ = PanelScan(codes.view());

  if (!rules.traits.columns_are_terms) {
    inputs_ = std::make_unique<InputSpace>(contents_.rows, contents_.row_of);
    const NeighborIndex& index = *contents_.rows.index;
    wants_index_ |= !rules.always_exact && index.kind() == NeighborSearch::kExact &&
                    DefaultNeighborSearch(index.rows()) != NeighborSearch::kExact;
  }
  if (!rules.has_terms) return;
  terms_ = std::make_unique<TermIndex>(contents_.terms);
  passages_ = std::make_unique<PassageIndex>(contents_.passages, size(), *terms_, inputs_.get());
}

std::vector<size_t> Segment::CountLabels(const Bitset& among) const {
  std::vector<size_t> counts = label_counts_;
  labelled_.Without(among).ForEach([&](size_t i) { --counts[label_of_[i]]; });
  return counts;
}

std::string_view Segment::TextOf(size_t document) const {
  return contents_.texts.empty() ? std::string_view() : contents_.texts[document];
}

FeatureRow Segment::FeaturesOf(size_t document) const {
  if (inputs_ == nullptr || !placed_[document]) return {};
  return contents_.rows.store->rows()[contents_.row_of[document]];
}

size_t Segment::LowerBound(std::string_view id) const {
  const std::vector<Document>& documents = contents_.documents;
  return std::ranges::lower_bound(documents, id, std::less(), &Document::id) - documents.begin();
}

std::optional<size_t> Segment::Find(std::string_view id) const {
  const size_t at = LowerBound(id);
  return at < size() && contents_.documents[at].id == id ? std::optional(at) : std::nullopt;
}

void Segment::Save(SectionWriter& writer) const {
  if (inputs_ != nullptr) contents_.rows.Save(writer);
  contents_.Save(writer);
}

const Footprint& Segment::footprint() const {
  std::call_once(measured_,
                 [&] { footprint_ = Footprint::Of([&](SectionWriter& writer) { Save(writer); }); });
  return footprint_;
}

const AttributeIndex& Segment::attributes() const {
  std::call_once(attributes_built_, [&] {
    attributes_ = std::make_unique<AttributeIndex>(contents_.documents, joins_spellings_);
  });
  return *attributes_;
}

}  // namespace lowdim
