#include "core/model/fit.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/finite.h"
#include "core/base/groups.h"
#include "core/base/kernels.h"
#include "core/base/random.h"
#include "core/model/warnings.h"

namespace lowdim {
namespace {

constexpr size_t kQualitySampleRows = 256;
constexpr size_t kQualityNeighbors = 10;

struct Features {
  VectorFeaturizer featurizer;
  RowStore rows;
  std::vector<RowId> row_of;  // By document.
};

Status CheckDataset(const Dataset& dataset) {
  const MatrixView<float> vectors = dataset.vectors.view();
  if (vectors.values().empty() || vectors.rows() != dataset.documents.size()) {
    return InvalidArgument("a fit needs documents, and a vector for each");
  }
  if (const std::optional<size_t> at = FindNonFinite(vectors.values())) {
    return InvalidArgument("records[{}].vector[{}] is {}; values must be finite",
                           *at / vectors.cols(), *at % vectors.cols(), vectors.values()[*at]);
  }
  return OkStatus();
}

// Multiples of one vector differ by their rounding, and a map of that would be noise.
bool AllOneDirection(MatrixView<float> unit_rows) {
  constexpr float kRounding = 2 * std::numeric_limits<float>::epsilon();
  for (size_t row = 1; row < unit_rows.rows(); ++row) {
    if (SquaredDistance(unit_rows[0].data(), unit_rows[row].data(), unit_rows.cols()) >
        kRounding * kRounding)
      return false;
  }
  return true;
}

StatusOr<Features> ExtractFeatures(Matrix<float> vectors, const ModelSpec& spec,
                                   const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(VectorFeaturizer featurizer,
                          VectorFeaturizer::Fit(vectors.view(), spec.metric, context.Part(0, 0.3)));
  std::vector<RowId> row_of(vectors.rows());
  LOWDIM_RETURN_IF_ERROR(
      context.Part(0.3, 0.7).ParallelFor(vectors.rows(), 1024, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          if (!featurizer.Apply(vectors[i], vectors[i]).ok()) row_of[i] = kNone;
        }
      }));
  RowStore rows = RowStore::Distinct(std::move(vectors), row_of);
  if (spec.metric == Metric::kCosine && rows.size() > 1 && AllOneDirection(rows.rows())) {
    return InvalidArgument(
        "too few distinct rows: under cosine distance they all point the same way");
  }
  return Features{std::move(featurizer), std::move(rows), std::move(row_of)};
}

// Moves the training rows to the front, and returns their number.
size_t ChooseTrainingRows(const ModelSpec& spec, Features& features) {
  const size_t all = features.rows.size();
  const size_t count = std::min(all, spec.max_training_rows.value_or(all));
  if (count < all) {
    features.rows = features.rows.WithRowsFirst(
        Random(spec.seed, RandomStream::kTrainingSample).Sample(all, count), features.row_of);
  }
  return count;
}

StatusOr<Matrix<float>> PlaceRows(MatrixView<float> rows, const Reducer& reducer,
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

StatusOr<NeighborhoodQuality> MeasureQuality(MatrixView<float> training,
                                             MatrixView<float> coordinates, uint64_t seed,
                                             const Context& context) {
  const size_t rows = training.rows();
  return MeasureNeighborhoods(
      training, coordinates.Slice(0, rows),
      Random(seed, RandomStream::kQualitySample).Sample(rows, kQualitySampleRows),
      std::min(kQualityNeighbors, (rows - 1) / 2), context);
}

}  // namespace

StatusOr<FittedModel> FitModel(Dataset dataset, const ModelSpec& spec, const Context& context,
                               MemoryBudget memory) {
  const Context preparing = context.Phase("features", 0, 0.04);
  LOWDIM_RETURN_IF_ERROR(CheckDataset(dataset));
  LOWDIM_ASSIGN_OR_RETURN(Features features,
                          ExtractFeatures(std::move(dataset.vectors), spec, preparing));
  FitReport report{.rows = dataset.documents.size()};
  LOWDIM_ASSIGN_OR_RETURN(report.spec, ResolveSpec(spec, features.rows.size()));
  LOWDIM_ASSIGN_OR_RETURN(memory,
                          memory.After(2 * features.rows.size() * spec.dim * sizeof(float)));
  const Metric output_metric = report.spec.output_metric.value_or(spec.metric);
  report.unplaced_rows = std::ranges::count(features.row_of, kNone);
  report.duplicate_rows = report.rows - report.unplaced_rows - features.rows.size();
  report.training_rows = ChooseTrainingRows(spec, features);

  const MatrixView<float> all = features.rows.rows();
  const MatrixView<float> training = all.Slice(0, report.training_rows);
  const auto build_index = [&](MatrixView<float> rows, const Context& part) {
    const NeighborSearch search = spec.neighbor_search.value_or(DefaultNeighborSearch(rows.rows()));
    return NeighborIndex::Build(rows, search, spec.seed, part);
  };
  // With a sample, much of the time goes on the other rows, after the map is fitted.
  const double mapped = training.rows() < all.rows() ? 0.5 : 0.96;
  const Context mapping = context.Part(0.04, mapped);
  const Context rest = context.Part(mapped, 0.97);

  LOWDIM_ASSIGN_OR_RETURN(auto training_index,
                          build_index(training, mapping.Phase("index", 0, 0.3)));
  const TrainingTask task{.index = *training_index,
                          .dim = spec.dim,
                          .output_metric = output_metric,
                          .seed = spec.seed,
                          .memory = memory};
  LOWDIM_ASSIGN_OR_RETURN(auto fitted, FitReducer(report.spec.method, task, mapping.Part(0.3, 1)));
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> coordinates,
                          PlaceRows(all, *fitted.reducer, rest.Phase("placing", 0, 0.5)));
  std::unique_ptr<NeighborIndex> corpus_index;
  if (training.rows() < all.rows()) {
    LOWDIM_ASSIGN_OR_RETURN(corpus_index, build_index(all, rest.Phase("index", 0.5, 1)));
  }
  LOWDIM_ASSIGN_OR_RETURN(report.quality, MeasureQuality(training, coordinates.view(), spec.seed,
                                                         context.Phase("quality", 0.97, 1)));
  report.input_search = (corpus_index ? corpus_index : training_index)->kind();
  report.method = std::move(fitted.report);
  report.warnings = std::move(fitted.warnings);

  Corpus corpus(std::move(dataset.documents), std::move(features.row_of), std::move(coordinates),
                output_metric);
  AddWarnings(corpus, all.cols(), report);
  auto model = std::make_unique<Model>(Model::Parts{.featurizer = std::move(features.featurizer),
                                                    .rows = std::move(features.rows),
                                                    .training_index = std::move(training_index),
                                                    .corpus_index = std::move(corpus_index),
                                                    .reducer = std::move(fitted.reducer),
                                                    .corpus = std::move(corpus)});
  return FittedModel{.model = std::move(model), .report = std::move(report)};
}

}  // namespace lowdim
