#include "core/model/pipeline.h"

#include <algorithm>
#include <utility>

#include "core/base/groups.h"
#include "core/model/map.h"

namespace lowdim {

StatusOr<Pipeline> Pipeline::Start(Records& records, const ModelSpec& spec, MemoryBudget memory,
                                   const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(TrainingData data, PrepareTraining(records, spec, memory, context));
  return Pipeline(std::move(data), std::move(memory));
}

Status Pipeline::Reserve(size_t bytes) {
  LOWDIM_ASSIGN_OR_RETURN(memory_, memory_.Claim(bytes));
  return OkStatus();
}

StatusOr<ModelSpec> Pipeline::Resolve(ModelSpec spec) const {
  spec.features = data_.spec;
  return ResolveSpec(std::move(spec), data_.set);
}

StatusOr<std::shared_ptr<const NeighborIndex>> Pipeline::BuildIndex(FeatureRows rows,
                                                                    const IndexChoice& choice,
                                                                    const Context& context) {
  auto index = NeighborIndex::Build(rows, choice.search, choice.seed, context, memory_);
  if (choice.may_scan && absl::IsResourceExhausted(index.status()))
    index = NeighborIndex::Build(rows, NeighborSearch::kExact, choice.seed, context, memory_);
  LOWDIM_RETURN_IF_ERROR(index.status());
  LOWDIM_RETURN_IF_ERROR(
      Reserve(Footprint::Of([&](SectionWriter& writer) { (*index)->Save(writer); }).held));
  return *std::move(index);
}

Status Pipeline::IndexTrainingRows(const IndexChoice& choice, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(training_index_, BuildIndex(data_.set.rows, choice, context));
  corpus_index_ = training_index_;
  return OkStatus();
}

Status Pipeline::IndexAllRows(const IndexChoice& choice, const Context& context) {
  if (!is_sampled()) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(corpus_index_, BuildIndex(data_.rows->rows(), choice, context));
  return OkStatus();
}

TrainingTask Pipeline::TaskFor(const ModelSpec& resolved, const NeighborIndex* graph) const {
  return {.set = data_.set,
          .index = graph != nullptr ? *graph : *training_index_,
          .dim = resolved.dim.value_or(kDefaultDim),
          .output_metric = resolved.output_metric.value_or(Metric::kEuclidean),
          .seed = resolved.seed,
          .memory = memory_};
}

StatusOr<PlacedDocuments> Pipeline::Place(std::vector<Document> documents, const Reducer& reducer,
                                          const ModelSpec& resolved, const Context& context) const {
  const Metric metric = resolved.output_metric.value_or(Metric::kEuclidean);
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> coordinates,
                          PlaceRows(data_.rows->rows(), reducer, context));
  LOWDIM_ASSIGN_OR_RETURN(
      BinaryCoder coder, BinaryCoder::Fit(coordinates.view().Slice(0, data_.set.rows.rows()),
                                          metric, resolved.codes, resolved.seed, context.Silent()));
  const size_t size = documents.size();
  Placements all{.documents = std::move(documents),
                 .row_of = data_.row_of,
                 .coordinates = {size, reducer.dim()},
                 .novelty = std::vector<float>(size)};
  for (size_t i = 0; i < size; ++i) {
    if (all.row_of[i] != kNone)
      std::ranges::copy(coordinates[all.row_of[i]], all.coordinates[i].begin());
  }
  if (!data_.set.traits.columns_are_terms) all.rows = {data_.rows, corpus_index_};
  return PlacedDocuments{std::move(coordinates), std::move(all),
                         RulesFor(data_.extractor, reducer.dim(), metric, std::move(coder), false)};
}

}  // namespace lowdim
