#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "core/features/query.h"
#include "core/features/row_store.h"
#include "core/features/vector_featurizer.h"
#include "core/io/bytes.h"
#include "core/neighbors/neighbor_index.h"
#include "core/reducers/reducer.h"
#include "core/retrieval/classifier.h"
#include "core/retrieval/corpus.h"

namespace lowdim {

enum class SearchMode : uint8_t {
  kEmbedding,  // By the distance between coordinates.
  kInput,      // By the distance between the inputs themselves.
};

struct Embedding {
  std::vector<float> coordinates;
  std::optional<float> novelty;
};

// input -> featurizer -> reducer -> corpus -> coordinates, a label or ranked documents.
//
// A query takes one row of finite values, of the right length, and its answer depends on nothing
// else. An error from a query means that this row has no answer. Immutable, and so thread-safe.
class Model {
 public:
  struct Parts {
    VectorFeaturizer featurizer;
    RowStore rows;  // Training rows first.
    std::unique_ptr<NeighborIndex> training_index;
    std::unique_ptr<NeighborIndex> corpus_index;  // Null if every row is a training row.
    std::unique_ptr<Reducer> reducer;
    Corpus corpus;
  };

  explicit Model(Parts parts);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  static StatusOr<std::unique_ptr<Model>> Load(const ByteSource& source);
  Status Save(ByteSink& sink) const;

  size_t input_size() const { return parts_.featurizer.size(); }
  size_t dim() const { return parts_.reducer->dim(); }
  size_t documents() const { return parts_.corpus.documents().size(); }
  size_t classes() const { return classifier_.classes(); }
  bool can_reconstruct() const { return parts_.reducer->reconstructor() != nullptr; }

  StatusOr<Embedding> Embed(std::span<const float> input) const;
  // Needs classes() > 0.
  StatusOr<Classification> Classify(std::span<const float> input,
                                    const ClassifyOptions& options) const;
  StatusOr<std::vector<Hit>> Search(std::span<const float> input, size_t top,
                                    SearchMode mode) const;
  // Needs can_reconstruct().
  StatusOr<std::vector<float>> Reconstruct(std::span<const float> coordinates) const;

 private:
  // The query's features live in `storage`.
  StatusOr<Query> Featurize(std::span<const float> input, std::vector<float>& storage) const;
  StatusOr<std::vector<Hit>> SearchInputs(std::span<const float> input, size_t top) const;

  Parts parts_;
  Classifier classifier_;
};

}  // namespace lowdim
