#include "core/model/fit.h"

#include <algorithm>
#include <utility>

#include "core/base/groups.h"
#include "core/model/pipeline.h"
#include "core/model/warnings.h"
#include "core/neighbors/exact_search.h"

namespace lowdim {
namespace {

StatusOr<FitReport> StartReport(const ModelSpec& spec, const Pipeline& pipeline) {
  const TrainingData& data = pipeline.data();
  FitReport report{.rows = data.row_of.size(), .training_rows = data.set.rows.rows()};
  LOWDIM_ASSIGN_OR_RETURN(report.spec, pipeline.Resolve(spec));
  report.unplaced_rows = std::ranges::count(data.row_of, kNone);
  report.duplicate_rows = report.rows - report.unplaced_rows - data.rows->size();
  report.columns = data.extractor.columns;
  report.summaries = data.columns;
  return report;
}

// Builds the indexes and fits the reducer. `asked` is the spec before it was resolved.
StatusOr<FittedMap> FitMap(Pipeline& pipeline, const ModelSpec& asked, ModelSpec& resolved,
                           const EarlierMap& earlier, DistanceSample& sample,
                           const Context& context) {
  const TrainingData& data = pipeline.data();
  const bool searches_rows = !data.set.traits.columns_are_terms;
  const bool builds_graph = resolved.Traits().neighbors > 0;
  IndexChoice choice{.seed = resolved.seed, .may_scan = !asked.neighbor_search && !builds_graph};
  // A graph index is built only if the method or a search will use it.
  if (builds_graph || (searches_rows && !pipeline.is_sampled()))
    choice.search = resolved.neighbor_search.value_or(NeighborSearch::kExact);
  const double indexed = builds_graph ? 0.3 : 0.1;
  const double fitted_at = pipeline.is_sampled() ? 0.7 : 1;
  LOWDIM_RETURN_IF_ERROR(pipeline.IndexTrainingRows(choice, context.Phase("index", 0, indexed)));
  TrainingTask task = pipeline.TaskFor(resolved);
  task.sample = &sample;
  task.may_adapt = resolved.may_adapt;
  const Matrix<float> before = earlier.OfTrainingRows(data, task.dim);
  if (earlier.is_close) task.start = before.view();
  LOWDIM_ASSIGN_OR_RETURN(
      FittedMap fitted,
      resolved.method.method().Fit(resolved.method, task, context.Part(indexed, fitted_at)));
  LOWDIM_ASSIGN_OR_RETURN(fitted.reducer, AlignWith(before.view(), data.set.rows,
                                                    std::move(fitted.reducer), context.Silent()));
  if (searches_rows && pipeline.is_sampled()) {
    choice.search = asked.neighbor_search.value_or(DefaultNeighborSearch(data.rows->rows()));
    choice.may_scan = !asked.neighbor_search;
    LOWDIM_RETURN_IF_ERROR(pipeline.IndexAllRows(choice, context.Phase("index", fitted_at, 1)));
  }
  return fitted;
}

StatusOr<FittedModel> FitUncalibrated(Records records, const ModelSpec& spec,
                                      const EarlierMap& earlier, MemoryBudget& memory,
                                      const Context& context) {
  constexpr double kFeatured = 0.1;
  LOWDIM_ASSIGN_OR_RETURN(
      Pipeline pipeline,
      Pipeline::Start(records, spec, memory, context.Phase("features", 0, kFeatured)));
  const TrainingData& data = pipeline.data();
  LOWDIM_ASSIGN_OR_RETURN(FitReport report, StartReport(spec, pipeline));
  LOWDIM_RETURN_IF_ERROR(pipeline.Reserve(
      (3 * records.size() * report.spec.dim.value_or(0) + 2 * earlier.coordinates.values().size()) *
      sizeof(float)));

  // With a sample, much of the time goes on the other rows, after the map is fitted.
  const double mapped = pipeline.is_sampled() ? 0.8 : 0.96;
  const FeatureRows training = data.set.rows;
  DistanceSample sample = DistanceSample::ForReport(training, spec.seed);
  LOWDIM_ASSIGN_OR_RETURN(FittedMap fitted, FitMap(pipeline, spec, report.spec, earlier, sample,
                                                   context.Part(kFeatured, mapped)));
  report.method = std::move(fitted.report);
  report.warnings = std::move(fitted.warnings);

  const Context placing = context.Phase("placing", mapped, 0.97);
  MemoryTally tally(pipeline.memory());
  LOWDIM_ASSIGN_OR_RETURN(PassageSet passages,
                          PassageSet::Of(records, data.extractor, tally, placing.Silent()));
  LOWDIM_RETURN_IF_ERROR(pipeline.Reserve(tally.sum()));
  LOWDIM_ASSIGN_OR_RETURN(
      PlacedDocuments placed,
      pipeline.Place(std::move(records.documents), *fitted.reducer, report.spec, placing));
  Placements& placements = placed.placements;
  placements.passages = std::move(passages);
  placements.terms = pipeline.TakeTerms();
  for (size_t i = 0; i < placements.terms.size(); ++i)
    placements.texts.emplace_back(records.inputs[i].bytes());
  if (placements.rows.index != nullptr) report.input_search = placements.rows.index->kind();
  memory = pipeline.memory();
  LOWDIM_RETURN_IF_ERROR(
      memory.Claim(DistanceRowBytes(training, sample.chosen().size(), context)).status());
  LOWDIM_ASSIGN_OR_RETURN(
      report.quality,
      MeasureNeighborhoods(sample, placed.coordinates.view().Slice(0, training.rows()),
                           BoundScoredNeighbors(kScoredNeighbors, training.rows()),
                           context.Phase("quality", 0.97, 0.98)));

  placed.rules.always_exact = spec.neighbor_search == NeighborSearch::kExact;
  placed.rules.joins_spellings = !HaveTwinIds(placements.documents);
  const auto map = std::make_shared<Map>(
      Map::Parts{data.extractor, data.rows, pipeline.training_index(), std::move(fitted.reducer)},
      std::move(placed.rules));
  if (placements.WantsPointIndex(*map->rules()) || placements.passages.WantsIndex(*map->rules())) {
    const Context indexing = context.Phase("search index", 0.98, 1);
    LOWDIM_RETURN_IF_ERROR(placements.IndexPoints(*map->rules(), indexing));
    LOWDIM_RETURN_IF_ERROR(
        placements.passages.BuildIndex(*map->rules(), indexing.Silent(), memory));
  }
  AddWarnings(data.set, placements, *map->rules(), fitted.advice, report);
  return FittedModel{
      Model(map, Corpus(map->rules(), std::move(placements)), std::make_shared<Calibration>()),
      std::move(report)};
}

}  // namespace

StatusOr<FittedModel> FitModel(Records records, const ModelSpec& spec, const Context& context,
                               MemoryBudget memory, const EarlierMap& earlier) {
  LOWDIM_RETURN_IF_ERROR(ValidateSpec(spec));
  const bool has_labels = std::ranges::any_of(
      records.documents, [](const Document& one) { return !one.label.empty(); });
  const double mapped = has_labels ? 0.8 : 1;
  LOWDIM_ASSIGN_OR_RETURN(FittedModel fitted, FitUncalibrated(std::move(records), spec, earlier,
                                                              memory, context.Part(0, mapped)));
  if (!has_labels) return fitted;
  LOWDIM_ASSIGN_OR_RETURN(Calibrated calibrated, Calibrate(fitted.model.corpus(), spec.seed, memory,
                                                           context.Phase("classifier", mapped, 1)));
  fitted.model = fitted.model.WithCalibration(std::move(calibrated.calibration));
  fitted.report.classifier = calibrated.report;
  if (calibrated.report && fitted.report.spec.Traits().uses_labels &&
      calibrated.report->accuracy.low <= calibrated.report->commonest_share) {
    fitted.report.warnings.emplace_back(
        "The inputs may not tell the classes apart any better than guessing. This map was fitted "
        "to the labels, so it can show them apart all the same.");
  }
  if (calibrated.report && 10 * calibrated.report->untested_rows > fitted.report.rows) {
    fitted.report.warnings.push_back(
        fmt::format("The accuracy to expect leaves out the classes that have only one example, "
                    "which hold {} of the {} rows.",
                    calibrated.report->untested_rows, fitted.report.rows));
  }
  return fitted;
}

}  // namespace lowdim
