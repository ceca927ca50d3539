#include "core/classify/coverage.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/classify/class_table.h"

namespace lowdim {
namespace {

std::vector<StoredDocument> SampleOf(const Selection& selection, size_t count) {
  std::vector<std::pair<uint64_t, StoredDocument>> all;
  for (const Selection::Part& part : selection.parts()) {
    part.chosen.ForEach([&](size_t i) {
      const StoredDocument stored{part.segment, i};
      all.emplace_back(ShuffleKey(stored.document()), stored);
    });
  }
  count = std::min(count, all.size());
  std::ranges::nth_element(all, all.begin() + count, {}, [](const auto& one) { return one.first; });
  std::vector<StoredDocument> sample(count);
  for (size_t i = 0; i < count; ++i) sample[i] = all[i].second;
  return sample;
}

struct Repeated {
  StoredDocument stored;
  size_t times = 0;
};

// Finding a row's neighbours takes as long as it has copies, so it is done once for them all.
std::vector<Repeated> GroupEqualRows(std::span<const StoredDocument> documents,
                                     const Corpus& corpus) {
  std::vector<Repeated> groups;
  std::map<uint64_t, size_t> place_of;
  for (const StoredDocument& stored : documents) {
    const ClassRow row = ClassRow::Of(stored, corpus);
    const std::span<const std::byte> bytes = row.view().bytes();
    const auto [known, is_new] =
        place_of.try_emplace(XXH3_64bits(bytes.data(), bytes.size()), groups.size());
    if (is_new) groups.push_back({stored});
    ++groups[known->second].times;
  }
  return groups;
}

}  // namespace

StatusOr<StrangenessScale> StrangenessScale::Measure(const Selection& labelled,
                                                     const Context& context) {
  constexpr size_t kSampleRows = 2000;
  const ClassTable table(labelled);
  StrangenessScale scale;
  if (table.size() == 0) return scale;
  std::vector<size_t> counts(table.size());
  for (size_t c = 0; c < counts.size(); ++c) counts[c] = table.count(c);
  std::ranges::sort(counts);
  scale.neighbors_ = std::clamp<size_t>(counts[(counts.size() - 1) / 2] / 2, 1, kNeighborhoodSize);

  const std::vector<Repeated> sample =
      GroupEqualRows(SampleOf(labelled, kSampleRows), labelled.corpus());
  // An input that matches no document gets no label at any coverage, and is the strangest.
  std::vector<double> strangeness(sample.size(), INFINITY);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(sample.size(), 16, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Probe probe = Probe::Of(sample[i].stored);
      const StatusOr<Neighborhood> around = Neighborhood::FindLeftOut(labelled, probe);
      if (around.ok()) strangeness[i] = around->others.empty() ? 0 : scale.StrangenessOf(*around);
    }
  }));
  for (size_t i = 0; i < sample.size(); ++i)
    scale.left_out_.insert(scale.left_out_.end(), sample[i].times, strangeness[i]);
  std::ranges::sort(scale.left_out_);
  return scale;
}

bool StrangenessScale::Covers(const Neighborhood& around, double coverage) const {
  if (coverage >= 1 || !around.copies.empty() || left_out_.empty()) return true;
  // Too few documents cannot show so high a share, and then the strangest of them is the limit.
  const auto place = static_cast<size_t>(std::ceil(coverage * (left_out_.size() + 1)));
  return StrangenessOf(around) <= left_out_[std::clamp<size_t>(place, 1, left_out_.size()) - 1];
}

double StrangenessScale::StrangenessOf(const Neighborhood& around) const {
  // BM25 finds few documents for a text of rare words. The others share no term with it.
  constexpr double kUnrelatedTexts = 2;
  const bool of_texts = around.others[0].stored.segment->inputs() == nullptr;
  const double missing = of_texts ? kUnrelatedTexts : around.others.back().squared_distance;
  double sum = 0;
  for (size_t i = 0; i < neighbors_; ++i) {
    sum += i < around.others.size() ? around.others[i].squared_distance : missing;
  }
  return sum / neighbors_;
}

StatusOr<std::shared_ptr<const StrangenessScale>> StrangenessScales::For(const Selection& labelled,
                                                                         const Context& context) {
  constexpr size_t kMostKept = 64;
  uint64_t key = 0;
  for (const Selection::Part& part : labelled.parts()) {
    key = XXH3_64bits_withSeed(part.chosen.words().data(), part.chosen.words().size_bytes(), key);
  }
  if (const std::lock_guard lock(mutex_); scale_of_selection_.contains(key)) {
    return scale_of_selection_[key];
  }
  LOWDIM_ASSIGN_OR_RETURN(StrangenessScale scale, StrangenessScale::Measure(labelled, context));
  const std::lock_guard lock(mutex_);
  if (scale_of_selection_.size() >= kMostKept)
    scale_of_selection_.erase(scale_of_selection_.begin());
  return scale_of_selection_[key] = std::make_shared<StrangenessScale>(std::move(scale));
}

}  // namespace lowdim
