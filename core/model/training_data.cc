#include "core/model/training_data.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "core/base/groups.h"
#include "core/base/random.h"
#include "core/model/count_components.h"

namespace lowdim {
namespace {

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

void AddExamples(const Records& records, const std::vector<RowId>& row_of, TrainingSet& set) {
  const size_t rows = set.rows.rows();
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
}

}  // namespace

uint64_t LeastBytesToFit(const Records& records) {
  return records.footprint().peak() + records.size() * (kPlacementBytes + sizeof(Example));
}

StatusOr<TrainingData> PrepareTraining(Records& records, const ModelSpec& spec,
                                       MemoryBudget& memory, const Context& context) {
  if (records.size() == 0 || records.inputs.size() != records.size()) {
    return InvalidArgument("a fit needs documents, and an input for each");
  }
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(LeastBytesToFit(records)));
  LOWDIM_ASSIGN_OR_RETURN(FittedFeatures features,
                          FitFeatures(records, spec.features, memory, context));
  LOWDIM_RETURN_IF_ERROR(ReduceToComponents(features, memory, context.Silent()));
  if (features.extractor.featurizer->metric() == Metric::kCosine) {
    LOWDIM_RETURN_IF_ERROR(CheckDirectionsDiffer(features.rows.rows()));
  }
  const size_t all = features.rows.size();
  const size_t training = std::min(all, spec.max_training_rows.value_or(all));
  if (training < all && features.rows.rows().is_sparse()) {
    LOWDIM_RETURN_IF_ERROR(
        memory.Claim(features.rows.rows().sparse().entries().size_bytes()).status());
  }
  if (training < all) {
    features.rows =
        std::move(features.rows)
            .WithRowsFirst(Random(spec.seed, RandomStream::kTrainingSample).Sample(all, training),
                           features.row_of);
  }
  auto rows = std::make_shared<const RowStore>(std::move(features.rows));
  TrainingSet set{.rows = rows->rows().Slice(0, training),
                  .traits = features.extractor.featurizer->traits(),
                  .scale = features.extractor.featurizer->scale()};
  AddExamples(records, features.row_of, set);
  return TrainingData{.spec = std::move(features.spec),
                      .extractor = std::move(features.extractor),
                      .rows = std::move(rows),
                      .row_of = std::move(features.row_of),
                      .terms = std::move(features.terms),
                      .columns = std::move(features.columns),
                      .set = std::move(set)};
}

}  // namespace lowdim
