#include "core/selection/evaluate.h"

#include <algorithm>
#include <cmath>

#include "core/base/groups.h"
#include "core/base/random.h"
#include "core/features/repeats.h"
#include "core/model/fit.h"
#include "core/quality/shape.h"
#include "core/selection/folds.h"
#include "core/selection/held_out.h"

namespace lowdim {
namespace {

using enum Measure;

struct Findings {
  std::map<Measure, ItemScores> scores;
  Evaluation evaluation;
};

// Returns the distinct feature rows of the records that have some.
StatusOr<RowStore> RowsOf(const Records& records, const Extractor& extractor,
                          const Context& context) {
  std::vector<Features> features(records.size());
  std::vector<FeatureRow> rows(records.size());
  std::vector<RowId> row_of(records.size());
  LOWDIM_RETURN_IF_ERROR(ForEachRecord(records, context, [&](size_t i) {
    if (!extractor.Apply(records.inputs[i], features[i]).ok()) row_of[i] = kNone;
    rows[i] = features[i].row();
    return OkStatus();
  }));
  const Featurizer& featurizer = *extractor.featurizer;
  return RowStore::Distinct(rows, featurizer.traits().is_sparse, featurizer.size(), row_of);
}

Status ScoreOwnRows(const Map& map, const Records& records, const Protocol& protocol,
                    MemoryBudget memory, Findings& findings, const Context& context) {
  const size_t row_bytes =
      map.parts().rows->rows().is_sparse() ? 0 : map.rules()->features * sizeof(float);
  LOWDIM_RETURN_IF_ERROR(
      memory.Claim(2 * records.size() * (row_bytes + map.dim() * sizeof(float))).status());
  LOWDIM_ASSIGN_OR_RETURN(const RowStore store,
                          RowsOf(records, map.parts().extractor, context.Part(0, 0.1)));
  const FeatureRows rows = store.rows();
  if (rows.rows() < kMinTrainingRows) {
    return Error(StatusCode::kFailedPrecondition,
                 "the model has {} distinct documents with a place, and an evaluation needs {}",
                 rows.rows(), kMinTrainingRows);
  }
  Matrix<float> points(rows.rows(), map.dim());
  LOWDIM_RETURN_IF_ERROR(
      context.Part(0.1, 0.2).ParallelFor(rows.rows(), 64, [&](size_t begin, size_t end) {
        for (size_t row = begin; row < end; ++row) {
          Query query{.features = rows[row], .stored_row = map.parts().rows->Find(rows[row])};
          map.parts().reducer->Embed(query);
          std::ranges::copy(query.coordinates, points[row].begin());
        }
      }));
  points = SearchPoints(points.view(), map.rules()->output_metric);

  LOWDIM_ASSIGN_OR_RETURN(const ShapeScorer scorer,
                          ShapeScorer::For(rows, protocol.seed, context.Part(0.2, 0.5)));
  ShapeScorer::Scores shape = scorer.Score(points.view());
  findings.scores[kShape] = std::move(shape.shape);
  findings.scores[kUnfolding] = std::move(shape.unfolding);

  findings.evaluation.neighbors = BoundScoredNeighbors(protocol.top, rows.rows());
  const std::vector<RowId> sample =
      Random(protocol.seed, RandomStream::kQualitySample).Sample(rows.rows(), protocol.sample_rows);
  LOWDIM_ASSIGN_OR_RETURN(NeighborhoodScores local,
                          ScoreNeighborhoods(rows, points.view(), sample,
                                             findings.evaluation.neighbors, context.Part(0.5, 1)));
  findings.scores[kTrustworthiness] = std::move(local.trustworthiness);
  findings.scores[kContinuity] = std::move(local.continuity);
  findings.scores[kNeighborRecall] = std::move(local.neighbors_kept);
  return OkStatus();
}

// Returns how many of the tests the map has seen.
StatusOr<size_t> ScoreHeldOut(const Model& model, const TestSet& tests, bool by_labels,
                              HeldOutSet::SeenRows seen, const Protocol& protocol,
                              Findings& findings, const Context& context) {
  std::vector<Measure> measures;
  if (by_labels) measures = {kAccuracy, kPrecision};
  if (tests.has_judgements()) {
    measures.insert(measures.end(), {kNdcg, kRecall});
  } else if (model.map().can_reconstruct()) {
    measures.push_back(kReconstructionError);
  }
  const Map::Parts& parts = model.map().parts();
  LOWDIM_ASSIGN_OR_RETURN(
      const HeldOutSet held_out,
      HeldOutSet::Prepare(tests, parts.extractor, *parts.rows, seen, context.Part(0, 0.1)));
  LOWDIM_ASSIGN_OR_RETURN(const HeldOutSet::Result result,
                          held_out.Score(*parts.reducer, model.corpus(), &model.calibration(),
                                         measures, protocol, context.Part(0.1, 1)));
  for (size_t m = 0; m < measures.size(); ++m)
    std::ranges::copy(result.scores[m], std::back_inserter(findings.scores[measures[m]]));
  Spellings spellings = model.corpus().LabelSpellings();
  for (size_t i = 0; by_labels && i < result.labels.size(); ++i) {
    const std::string& label = spellings.Of(tests.records.documents[i].label);
    if (!std::isnan(result.scores[0][i]))
      ++findings.evaluation.confusion[{label, result.labels[i]}];
  }
  return held_out.CountSeen();
}

Status ScoreTests(const Model& model, const TestSet& tests, const Protocol& protocol,
                  Findings& findings, const Context& context) {
  const bool by_labels = tests.has_labels() && model.corpus().CountClasses() > 0;
  LOWDIM_ASSIGN_OR_RETURN(const size_t seen,
                          ScoreHeldOut(model, tests, by_labels, HeldOutSet::SeenRows::kScore,
                                       protocol, findings, context));
  if (seen > 0)
    findings.evaluation.warnings.push_back(
        HeldOutSet::WarningOf(seen, HeldOutSet::SeenRows::kScore));
  if (tests.has_labels() && !by_labels)
    findings.evaluation.warnings.emplace_back(
        "The queries have labels, but the documents have none.");
  return OkStatus();
}

Status ScoreFolds(const Records& records, FeatureTraits traits, const ModelSpec& recipe,
                  const Protocol& protocol, MemoryBudget memory, Findings& findings,
                  const Context& context) {
  std::vector<std::string_view> labels(records.size());
  for (size_t i = 0; i < labels.size(); ++i) labels[i] = records.documents[i].label;
  const std::vector<bool> by_chance = FindChanceRepeats(records.inputs, labels, traits);
  const bool repeats = std::ranges::count(by_chance, true) > 0;
  Folds folds = Folds::OfLabelled(records, protocol, by_chance);
  const bool by_labels = folds.has_classes();
  if (std::optional<std::string> warning = folds.Warning())
    findings.evaluation.warnings.push_back(*std::move(warning));
  if (!by_labels) folds = Folds::OfAll(records, protocol);
  const HeldOutSet::SeenRows policy =
      repeats && by_labels ? HeldOutSet::SeenRows::kScore : HeldOutSet::SeenRows::kLeaveOut;
  size_t all_seen = 0;
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    const Context part = context.Phase(fmt::format("fold {} of {}", fold + 1, folds.size()),
                                       1.0 * fold / folds.size(), (fold + 1.0) / folds.size());
    const StatusOr<FittedModel> fitted =
        FitModel(records.Subset(folds.Training(fold)), recipe, part.Silent(), memory);
    if (absl::IsInvalidArgument(fitted.status())) {
      findings.evaluation.warnings.push_back(
          fmt::format("Fold {} was left out, since its map could not be fitted: {}.", fold + 1,
                      Message(fitted.status())));
      continue;
    }
    LOWDIM_RETURN_IF_ERROR(fitted.status());
    LOWDIM_ASSIGN_OR_RETURN(const size_t seen,
                            ScoreHeldOut(fitted->model, {records.Subset(folds.held_out(fold))},
                                         by_labels, policy, protocol, findings, part.Part(0.8, 1)));
    all_seen += seen;
    ++findings.evaluation.folds;
  }
  if (all_seen > 0 && policy == HeldOutSet::SeenRows::kLeaveOut)
    findings.evaluation.warnings.push_back(HeldOutSet::WarningOf(all_seen, policy));
  return OkStatus();
}

}  // namespace

StatusOr<Evaluation> Evaluate(const Model& model, const Records& records, const ModelSpec& recipe,
                              const TestSet* tests, const Protocol& protocol,
                              const Context& context, MemoryBudget memory) {
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(records.footprint().held));
  Findings findings;
  const double middle = tests == nullptr ? 0.3 : 0.8;
  if (model.corpus().rules().has_map) {
    LOWDIM_RETURN_IF_ERROR(ScoreOwnRows(model.map(), records, protocol, memory, findings,
                                        context.Phase("neighborhoods", 0, middle)));
  } else if (tests == nullptr || NeedsMap(protocol.mode)) {
    return Error(StatusCode::kFailedPrecondition,
                 "the model has no map yet, so it can be scored only on queries, in the default "
                 "mode; refit it to learn a map");
  }
  LOWDIM_RETURN_IF_ERROR(
      tests == nullptr
          ? ScoreFolds(records, model.map().rules()->traits, recipe, protocol, memory, findings,
                       context.Part(middle, 1))
          : ScoreTests(model, *tests, protocol, findings, context.Phase("queries", middle, 1)));
  const bool is_by_relevance = protocol.judges_default_search && tests != nullptr &&
                               tests->has_judgements() && model.corpus().rules().has_terms;
  findings.evaluation.mode = is_by_relevance ? SearchMode::kRelevance : protocol.mode;
  for (const auto& [measure, scores] : findings.scores) {
    if (const size_t items = CountScored(scores); items > 0)
      findings.evaluation.figures.push_back({measure, Summarize(measure, scores), items});
  }
  return std::move(findings.evaluation);
}

}  // namespace lowdim
