#include "core/model/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lowdim {

Model::Model(Parts parts) : parts_(std::move(parts)), classifier_(parts_.corpus) {}

StatusOr<Query> Model::Featurize(std::span<const float> input, std::vector<float>& storage) const {
  storage.resize(input_size());
  LOWDIM_RETURN_IF_ERROR(parts_.featurizer.Apply(input, storage));
  return Query{.features = storage, .stored_row = parts_.rows.Find(storage)};
}

StatusOr<Embedding> Model::Embed(std::span<const float> input) const {
  std::vector<float> storage;
  LOWDIM_ASSIGN_OR_RETURN(Query query, Featurize(input, storage));
  parts_.reducer->Embed(query);
  return Embedding{.coordinates = std::move(query.coordinates), .novelty = query.novelty};
}

StatusOr<Classification> Model::Classify(std::span<const float> input,
                                         const ClassifyOptions& options) const {
  LOWDIM_ASSIGN_OR_RETURN(const Embedding embedding, Embed(input));
  return classifier_.Classify(embedding.coordinates, options);
}

StatusOr<std::vector<Hit>> Model::Search(std::span<const float> input, size_t top,
                                         SearchMode mode) const {
  if (mode == SearchMode::kInput) return SearchInputs(input, top);
  LOWDIM_ASSIGN_OR_RETURN(const Embedding embedding, Embed(input));
  return parts_.corpus.Nearest(embedding.coordinates, top, Ranking::kTop);
}

StatusOr<std::vector<Hit>> Model::SearchInputs(std::span<const float> input, size_t top) const {
  std::vector<float> storage;
  LOWDIM_ASSIGN_OR_RETURN(const Query query, Featurize(input, storage));
  const NeighborIndex& index = parts_.corpus_index ? *parts_.corpus_index : *parts_.training_index;
  std::vector<Neighbor> rows = index.Search(query.features, top);
  if (query.stored_row) {  // A graph may have no path to an outlier, but the hash table does.
    const Neighbor match{.squared_distance = 0, .row = *query.stored_row};
    if (std::ranges::find(rows, match) == rows.end()) rows.insert(rows.begin(), match);
  }
  return parts_.corpus.Rank(
      rows, top, Ranking::kTop, parts_.featurizer.metric(),
      [&](float squared) { return parts_.featurizer.InputDistance(squared); });
}

StatusOr<std::vector<float>> Model::Reconstruct(std::span<const float> coordinates) const {
  constexpr float kFarthest = 1e15F;  // Squares of larger values would overflow.
  if (std::ranges::any_of(coordinates, [](float value) { return std::abs(value) > kFarthest; })) {
    return Error(StatusCode::kOutOfRange, "coordinates must lie within {:g} of 0", kFarthest);
  }
  std::vector<float> input(input_size());
  parts_.reducer->reconstructor()->Reconstruct(coordinates, input);
  parts_.featurizer.Invert(input);
  return input;
}

}  // namespace lowdim
