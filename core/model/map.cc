#include "core/model/map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/groups.h"
#include "core/features/text/analyzer.h"

namespace lowdim {

CorpusRules RulesFor(const Extractor& extractor, size_t dim, Metric output_metric,
                     BinaryCoder coder, bool always_exact) {
  // A map of texts knows topics, which words alone miss, once it has room for them. A map of
  // anything else knows nothing that the distances between its inputs do not.
  constexpr size_t kLeastDimOfTopics = 32;
  const Featurizer& featurizer = *extractor.featurizer;
  const bool has_terms = extractor.analyzer != nullptr;
  return {
      .traits = featurizer.traits(),
      .has_terms = has_terms,
      .features = featurizer.size(),
      .input_metric = featurizer.metric(),
      .input_scale = featurizer.scale(),
      .always_exact = always_exact,
      .dim = dim,
      .output_metric = output_metric,
      .coder = std::move(coder),
      .fuses_embedding = featurizer.traits().columns_are_terms && dim >= kLeastDimOfTopics,
      .function_terms = has_terms ? extractor.analyzer->FunctionTerms() : std::vector<TermId>()};
}

Map::Map(Parts parts, CorpusRules rules)
    : parts_(std::move(parts)),
      rules_(std::make_shared<CorpusRules>(std::move(rules))),
      novelty_(*parts_.index) {}

Embedding Map::Reduce(const FeatureRow& features, bool with_novelty) const {
  Query query{.features = features,
              .stored_row = parts_.rows->Find(features),
              .wants_novelty = with_novelty};
  parts_.reducer->Embed(query);
  if (with_novelty && !query.novelty) query.novelty = novelty_.Score(query);
  return {.coordinates = std::move(query.coordinates), .novelty = query.novelty};
}

StatusOr<Embedding> Map::Embed(Input input, bool with_novelty) const {
  if (!rules_->has_map) return NoMapYet();
  Features features;
  LOWDIM_RETURN_IF_ERROR(parts_.extractor.Apply(input, features));
  return Reduce(features.row(), with_novelty);
}

float Map::NoveltyOf(const StoredDocument& stored) const {
  // A fit stores no novelty, which spares it a search for each of its documents.
  if (stored.novelty() > 0 || stored.coordinates().empty()) return stored.novelty();
  return Reduce(Probe::Of(stored).features.row(), true).novelty.value_or(0);
}

StatusOr<Probe> Map::ProbeFor(Input input, SearchMode mode) const {
  Probe probe;
  probe.unplaced = parts_.extractor.Apply(input, probe.features);
  if (IsMalformed(probe.unplaced)) return probe.unplaced;
  if (probe.unplaced.ok() && NeedsMap(mode)) {
    probe.coordinates = Reduce(probe.features.row(), false).coordinates;
  }
  return probe;
}

StatusOr<PlacedRecords> Map::Place(const Records& records, const Context& context,
                                   const MemoryBudget& memory) const {
  const size_t size = records.size();
  const bool is_dense = !rules_->traits.is_sparse;
  const bool keeps_sparse_rows = !is_dense && !rules_->traits.columns_are_terms;
  const size_t each = kPlacementBytes + 4 * dim() * sizeof(float) +
                      (is_dense ? rules_->features * sizeof(float) : sizeof(Features));
  // Dense inputs become the rows. Sparse ones are scaled, stored and inverted.
  const size_t inputs = rules_->has_terms ? 0 : records.inputs.bytes().size();
  MemoryTally tally(memory);
  LOWDIM_RETURN_IF_ERROR(tally.Add(records.footprint().peak() - (is_dense ? inputs : 0) +
                                   (keeps_sparse_rows ? 2 * inputs : 0) + size * each +
                                   WorkingBytes(records.inputs, context.threads())));
  Matrix<float> dense(is_dense ? size : 0, rules_->features);
  std::vector<std::vector<SparseEntry>> sparse(keeps_sparse_rows ? size : 0);
  std::vector<Status> unplaced(size);
  Placements all{.documents = records.documents,
                 .row_of = std::vector<RowId>(size, kNone),
                 .coordinates = {size, dim()},
                 .novelty = std::vector<float>(size),
                 .texts = std::vector<std::string>(rules_->has_terms ? size : 0),
                 .terms = std::vector<TermCounts>(rules_->has_terms ? size : 0)};
  LOWDIM_RETURN_IF_ERROR(ForEachRecord(records, context, [&](size_t i) {
    Features features;
    unplaced[i] = parts_.extractor.Apply(records.inputs[i], features);
    if (rules_->has_terms) {
      LOWDIM_RETURN_IF_ERROR(tally.Add(features.terms.size() * kTermFootprint.peak()));
      all.texts[i] = records.inputs[i].bytes();
      all.terms[i] = std::move(features.terms);
    }
    // Without a map no text has a row of terms, and none needs one.
    if (!rules_->has_map && rules_->traits.columns_are_terms) {
      unplaced[i] = OkStatus();
      return OkStatus();
    }
    if (!unplaced[i].ok()) return IsMalformed(unplaced[i]) ? unplaced[i] : OkStatus();
    const Embedding embedding = Reduce(features.row(), true);
    std::ranges::copy(embedding.coordinates, all.coordinates[i].begin());
    all.novelty[i] = embedding.novelty.value_or(0);
    all.row_of[i] = 0;
    if (is_dense) std::ranges::copy(features.dense, dense[i].begin());
    if (!sparse.empty()) sparse[i] = std::move(features.sparse);
    return OkStatus();
  }));
  LOWDIM_RETURN_IF_ERROR(
      is_dense
          ? all.SetRows(RowStore::Distinct(std::move(dense), all.row_of), *rules_, nullptr)
          : all.SetRows(std::vector<FeatureRow>(sparse.begin(), sparse.end()), *rules_, nullptr));
  LOWDIM_ASSIGN_OR_RETURN(all.passages, PassageSet::Of(records, parts_.extractor, tally, context));
  return PlacedRecords{std::make_shared<Segment>(std::move(all), *rules_), std::move(unplaced)};
}

StatusOr<std::vector<float>> Map::Reconstruct(std::span<const float> coordinates) const {
  constexpr float kFarthest = 1e15F;  // Squares of larger values would overflow.
  if (std::ranges::any_of(coordinates, [](float value) { return std::abs(value) > kFarthest; })) {
    return Error(StatusCode::kOutOfRange, "coordinates must lie within {:g} of 0", kFarthest);
  }
  std::vector<float> input(rules_->features);
  parts_.reducer->reconstructor()->Reconstruct(coordinates, input);
  parts_.extractor.featurizer->Invert(input);
  return input;
}

}  // namespace lowdim
