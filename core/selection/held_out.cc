#include "core/selection/held_out.h"

#include <algorithm>
#include <cmath>

#include "core/features/names.h"
#include "core/features/row_store.h"
#include "core/quality/relevance.h"

namespace lowdim {
namespace {

std::vector<Hit> HitsFor(const Probe& probe, const Selection& selection, SearchMode mode,
                         size_t top) {
  return Rank(selection, probe, {.mode = mode, .count = top}).value_or(std::vector<Hit>());
}

double PrecisionOf(std::span<const Hit> hits, std::string_view label, size_t most) {
  const double right = std::ranges::count_if(
      hits, [&](const Hit& hit) { return NameKey(hit.document->label) == label; });
  return right / std::max<size_t>(1, most);
}

Status CheckCanAnswer(const Reducer& reducer, Measure measure, const Protocol& protocol) {
  if (measure == Measure::kAccuracy && protocol.classifier == ClassifierKind::kSoftmax &&
      reducer.scorer() == nullptr) {
    return InvalidArgument("the softmax classifier needs a supervised autoencoder");
  }
  if (measure == Measure::kReconstructionError && reducer.reconstructor() == nullptr)
    return InvalidArgument("this map has no way back to the inputs");
  return OkStatus();
}

}  // namespace

StatusOr<HeldOutSet> HeldOutSet::Prepare(const TestSet& tests, const Extractor& extractor,
                                         const RowStore& rows, SeenRows seen,
                                         const Context& context) {
  HeldOutSet held_out(tests, *extractor.featurizer);
  held_out.seen_ = seen;
  LOWDIM_RETURN_IF_ERROR(ForEachRecord(tests.records, context, [&](size_t i) {
    auto& [probe, stored_row] = held_out.inputs_[i];
    probe.unplaced = extractor.Apply(tests.records.inputs[i], probe.features);
    if (probe.unplaced.ok()) stored_row = rows.Find(probe.features.row());
    return IsMalformed(probe.unplaced) ? probe.unplaced : OkStatus();
  }));
  return held_out;
}

std::string HeldOutSet::WarningOf(size_t seen, SeenRows policy) {
  if (policy == SeenRows::kLeaveOut) {
    return fmt::format(
        "Held-out documents with the same features as one in another fold were not scored: {} in "
        "all.",
        seen);
  }
  return fmt::format(
      "{} of the queries equal a document that the map was fitted with, so they are not held out "
      "and may flatter it.",
      seen);
}

std::vector<FeatureRow> HeldOutSet::NewRows() const {
  std::vector<FeatureRow> rows;
  for (const auto& [probe, stored_row] : inputs_) {
    if (probe.unplaced.ok() && !stored_row) rows.push_back(probe.features.row());
  }
  return rows;
}

size_t HeldOutSet::CountSeen() const {
  return std::ranges::count_if(inputs_,
                               [](const HeldOutInput& one) { return one.stored_row.has_value(); });
}

StatusOr<HeldOutSet::Result> HeldOutSet::Score(const Reducer& reducer, const Corpus& corpus,
                                               const Calibration* calibration,
                                               std::span<const Measure> measures,
                                               const Protocol& protocol,
                                               const Context& context) const {
  for (const Measure measure : measures)
    LOWDIM_RETURN_IF_ERROR(CheckCanAnswer(reducer, measure, protocol));
  const Classifier classifier(corpus, {.kind = protocol.classifier, .mode = protocol.mode}, {},
                              reducer.scorer(), calibration);
  const Selection all(corpus);
  const Selection labelled(corpus, {}, Selection::Labels::kRequired);
  const size_t most_hits = std::min(protocol.top, labelled.Count());
  Result result{.scores = {measures.size(), ItemScores(inputs_.size(), NAN)},
                .labels = std::vector<std::string>(inputs_.size())};

  const auto score = [&](size_t i, Measure measure, const Probe& probe) -> double {
    const std::string label = NameKey(tests_->records.documents[i].label);
    if (NeedsJudgements(measure)) return Relevance(i, measure, probe, all, protocol);
    if (!NeedsLabels(measure)) return ReconstructionError(probe, reducer);
    if (label.empty()) return NAN;
    if (measure == Measure::kPrecision)
      return PrecisionOf(HitsFor(probe, labelled, protocol.mode, protocol.top), label, most_hits);
    result.labels[i] = classifier.Classify(probe).value_or(Classification()).label;
    return NameKey(result.labels[i]) == label ? 1 : 0;
  };
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(inputs_.size(), 16, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      if (seen_ == SeenRows::kLeaveOut && inputs_[i].stored_row) continue;
      Probe probe = inputs_[i].probe;
      if (probe.unplaced.ok()) {
        Query query{.features = inputs_[i].probe.features.row(),
                    .stored_row = inputs_[i].stored_row};
        reducer.Embed(query);
        probe.coordinates = std::move(query.coordinates);
      }
      for (size_t m = 0; m < measures.size(); ++m)
        result.scores[m][i] = score(i, measures[m], probe);
    }
  }));
  return result;
}

double HeldOutSet::Relevance(size_t i, Measure measure, const Probe& probe, const Selection& all,
                             const Protocol& protocol) const {
  Grades grades;
  for (const auto& [id, grade] : tests_->grades[i]) grades[NameKey(id)] = grade;
  std::vector<double> judged;
  for (const auto& [id, grade] : grades) {
    if (grade > 0) judged.push_back(grade);
  }
  if (judged.empty()) return NAN;
  std::vector<double> ranked;
  const SearchMode mode = protocol.judges_default_search ? SearchMode::kRelevance : protocol.mode;
  for (const Hit& hit : HitsFor(probe, all, mode, protocol.top)) {
    const auto known = grades.find(NameKey(hit.document->id));
    ranked.push_back(known == grades.end() ? 0 : known->second);
  }
  return measure == Measure::kNdcg ? Ndcg(ranked, judged, protocol.top)
                                   : RelevantRecall(ranked, judged);
}

// In the units of the inputs, as Reconstruct gives them.
double HeldOutSet::ReconstructionError(const Probe& probe, const Reducer& reducer) const {
  if (!probe.unplaced.ok()) return NAN;
  std::vector<float> input = probe.features.dense;
  input.resize(featurizer_->size());
  double error = 0;
  for (const auto [index, value] : probe.features.sparse) {
    if (index < input.size()) {
      input[index] = value;
    } else {
      error += std::pow(value / featurizer_->scale(), 2);
    }
  }
  std::vector<float> rebuilt(input.size());
  reducer.reconstructor()->Reconstruct(probe.coordinates, rebuilt);
  featurizer_->Invert(input);
  featurizer_->Invert(rebuilt);
  for (size_t i = 0; i < input.size(); ++i) error += std::pow(double{input[i]} - rebuilt[i], 2);
  return error;
}

}  // namespace lowdim
