#include "core/model/fit.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "core/base/groups.h"
#include "core/base/random.h"
#include "core/model/warnings.h"

namespace lowdim {
namespace {

constexpr size_t kQualitySampleRows = 256;
constexpr size_t kQualityNeighbors = 10;

// Multiples of one vector differ by their rounding, and a map of that would be noise.
Status CheckDirectionsDiffer(FeatureRows unit_rows) {
  constexpr float kRounding = 2 * std::numeric_limits<float>::epsilon();
  for (size_t row = 1; row < unit_rows.rows(); ++row) {
    if (SquaredDistance(unit_rows[0], unit_rows[row]) > kRounding * kRounding) return OkStatus();
  }
  if (unit_rows.rows() < 2) return OkStatus();  // ResolveSpec has the better message.
  return InvalidArgument(
      "too few distinct rows: under cosine distance they all point the same way");
}

// Moves the training rows to the front, and starts the report.
StatusOr<FitReport> PrepareRows(const ModelSpec& spec, FittedFeatures& features) {
  if (features.featurizer->metric() == Metric::kCosine) {
    LOWDIM_RETURN_IF_ERROR(CheckDirectionsDiffer(features.rows.rows()));
  }
  const size_t all = features.rows.size();
  FitReport report{.rows = features.row_of.size(),
                   .training_rows = std::min(all, spec.max_training_rows.value_or(all))};
  report.unplaced_rows = std::ranges::count(features.row_of, kNone);
  report.duplicate_rows = report.rows - report.unplaced_rows - all;
  if (report.training_rows < all) {
    features.rows = features.rows.WithRowsFirst(
        Random(spec.seed, RandomStream::kTrainingSample).Sample(all, report.training_rows),
        features.row_of);
  }
  report.spec = spec;
  report.spec.features = features.spec;
  return report;
}

TrainingSet TrainingSetOf(const Records& records, const std::vector<RowId>& row_of,
                          const Map::Parts& parts, size_t rows) {
  TrainingSet set{.rows = parts.rows->rows().Slice(0, rows),
                  .kind = parts.featurizer->kind(),
                  .scale = parts.featurizer->scale()};
  std::map<std::string_view, RowId> class_of;
  for (size_t i = 0; i < records.size(); ++i) {
    if (row_of[i] < rows) class_of[records.documents[i].label] = kNone;
  }
  for (auto& [label, number] : class_of) {
    if (label.empty()) continue;
    number = set.classes.size();
    set.classes.emplace_back(label);
  }
  for (size_t i = 0; i < records.size(); ++i) {
    if (row_of[i] < rows) set.examples.push_back({row_of[i], class_of[records.documents[i].label]});
  }
  return set;
}

// Fills in the index and the reducer, and the report's part on them. Returns the method's advice.
StatusOr<std::string_view> FitMap(const TrainingSet& set, MemoryBudget memory, Map::Parts& parts,
                                  FitReport& report, const Context& context) {
  ModelSpec& spec = report.spec;
  // Otherwise nothing would ever walk the graph.
  const bool is_searched = NeighborsOf(spec.method) ||
                           (set.kind != InputKind::kText && set.rows.rows() == parts.rows->size());
  const NeighborSearch search =
      is_searched ? spec.neighbor_search.value_or(NeighborSearch::kExact) : NeighborSearch::kExact;
  const double indexed = std::holds_alternative<AutoencoderOptions>(spec.method) ? 0.05 : 0.3;
  LOWDIM_ASSIGN_OR_RETURN(parts.index, NeighborIndex::Build(set.rows, search, spec.seed,
                                                            context.Phase("index", 0, indexed)));
  const TrainingTask task{.set = set,
                          .index = *parts.index,
                          .dim = spec.dim.value_or(kDefaultDim),
                          .output_metric = spec.output_metric.value_or(Metric::kEuclidean),
                          .seed = spec.seed,
                          .memory = memory};
  LOWDIM_ASSIGN_OR_RETURN(auto fitted, FitReducer(spec.method, task, context.Part(indexed, 1)));
  parts.reducer = std::move(fitted.reducer);
  report.method = std::move(fitted.report);
  report.warnings = std::move(fitted.warnings);
  return fitted.advice;
}

StatusOr<Matrix<float>> PlaceRows(FeatureRows rows, const Reducer& reducer,
                                  const Context& context) {
  Matrix<float> coordinates(rows.rows(), reducer.dim());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.rows(), 256, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      Query query{.features = rows[row], .stored_row = static_cast<RowId>(row)};
      reducer.Embed(query);
      std::ranges::copy(query.coordinates, coordinates[row].begin());
    }
  }));
  return coordinates;
}

StatusOr<NeighborhoodQuality> MeasureQuality(FeatureRows training, MatrixView<float> coordinates,
                                             uint64_t seed, const Context& context) {
  const size_t rows = training.rows();
  return MeasureNeighborhoods(
      training, coordinates,
      Random(seed, RandomStream::kQualitySample).Sample(rows, kQualitySampleRows),
      std::min(kQualityNeighbors, (rows - 1) / 2), context);
}

// `coordinates` are by row.
Placements Gather(Records records, FittedFeatures& features, MatrixView<float> coordinates) {
  const size_t size = records.size();
  Placements all{.documents = std::move(records.documents),
                 .row_of = std::move(features.row_of),
                 .coordinates = {size, coordinates.cols()},
                 .novelty = std::vector<float>(size),
                 .terms = std::move(features.terms)};
  for (size_t i = 0; i < size; ++i) {
    if (all.row_of[i] != kNone)
      std::ranges::copy(coordinates[all.row_of[i]], all.coordinates[i].begin());
    if (!all.terms.empty()) all.texts.emplace_back(records.inputs[i].bytes());
  }
  return all;
}

}  // namespace

StatusOr<FittedModel> FitModel(Records records, const ModelSpec& spec, const Context& context,
                               MemoryBudget memory) {
  LOWDIM_RETURN_IF_ERROR(ValidateSpec(spec));
  if (records.size() == 0 || records.inputs.size() != records.size()) {
    return InvalidArgument("a fit needs documents, and an input for each");
  }
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.After(records.inputs.bytes().size()));
  const bool of_texts = records.inputs.kind() == InputKind::kText;
  const double featured = of_texts || records.inputs.kind() == InputKind::kImage ? 0.3 : 0.04;
  LOWDIM_ASSIGN_OR_RETURN(
      FittedFeatures features,
      FitFeatures(records, spec.features, memory, context.Phase("features", 0, featured)));
  LOWDIM_ASSIGN_OR_RETURN(FitReport report, PrepareRows(spec, features));
  Map::Parts parts{.featurizer = std::move(features.featurizer),
                   .rows = std::make_shared<RowStore>(std::move(features.rows))};
  const TrainingSet set = TrainingSetOf(records, features.row_of, parts, report.training_rows);
  LOWDIM_ASSIGN_OR_RETURN(report.spec, ResolveSpec(report.spec, set));
  LOWDIM_ASSIGN_OR_RETURN(
      memory, memory.After(3 * records.size() * report.spec.dim.value_or(0) * sizeof(float)));
  const Metric output_metric = report.spec.output_metric.value_or(Metric::kEuclidean);
  const FeatureRows all = parts.rows->rows();
  const FeatureRows training = set.rows;

  // With a sample, much of the time goes on the other rows, after the map is fitted.
  const double mapped = training.rows() < all.rows() ? 0.6 : 0.96;
  LOWDIM_ASSIGN_OR_RETURN(const std::string_view advice,
                          FitMap(set, memory, parts, report, context.Part(featured, mapped)));

  const Context rest = context.Part(mapped, 0.97);
  LOWDIM_ASSIGN_OR_RETURN(const Matrix<float> coordinates,
                          PlaceRows(all, *parts.reducer, rest.Phase("placing", 0, 0.5)));
  const MatrixView<float> trained = coordinates.view().Slice(0, training.rows());
  LOWDIM_ASSIGN_OR_RETURN(BinaryCoder coder, BinaryCoder::Fit(trained, output_metric,
                                                              report.spec.codes, spec.seed, rest));
  Placements placements = Gather(std::move(records), features, coordinates.view());
  if (!of_texts) {
    placements.rows = {parts.rows, parts.index};
    if (training.rows() < all.rows()) {
      const NeighborSearch search = spec.neighbor_search.value_or(DefaultNeighborSearch(all));
      LOWDIM_ASSIGN_OR_RETURN(
          placements.rows.index,
          NeighborIndex::Build(all, search, spec.seed, rest.Phase("index", 0.5, 1)));
    }
    report.input_search = placements.rows.index->kind();
  }
  LOWDIM_ASSIGN_OR_RETURN(report.quality, MeasureQuality(training, trained, spec.seed,
                                                         context.Phase("quality", 0.97, 0.98)));

  const auto map = std::make_shared<Map>(std::move(parts), std::move(coder), output_metric,
                                         spec.neighbor_search == NeighborSearch::kExact);
  if (placements.WantsPointIndex(*map->rules())) {
    LOWDIM_RETURN_IF_ERROR(
        placements.IndexPoints(*map->rules(), context.Phase("search index", 0.98, 1)));
  }
  AddWarnings(set, placements, *map->rules(), advice, report);
  return FittedModel{Model(map, Corpus(map->rules(), std::move(placements))), std::move(report)};
}

}  // namespace lowdim
