#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/base/row_lists.h"
#include "core/retrieval/coordinate_space.h"
#include "core/retrieval/document.h"
#include "core/retrieval/hit.h"

namespace lowdim {

// Which documents a ranking holds, and where it ends.
enum class Ranking : uint8_t {
  kTop,               // Any document; exactly `count`, or all if there are fewer.
  kLabelledWithTies,  // Labelled ones; also those as near as the last, so that all of them vote.
};

// A model's documents and their places in the embedding. Searches find rows, and a row stands for
// all the documents with the same features. Rankings are by distance, then by ID, byte by byte.
// Immutable, and so thread-safe.
class Corpus {
 public:
  // row_of has an entry for each document: its row of `coordinates`, or kNone if it has no place.
  Corpus(std::vector<Document> documents, std::vector<RowId> row_of, Matrix<float> coordinates,
         Metric output_metric);
  static StatusOr<Corpus> Load(size_t rows, size_t dim, SectionReader& reader);
  void Save(SectionWriter& writer) const;

  const std::vector<Document>& documents() const { return documents_; }
  const std::vector<RowId>& row_of() const { return row_of_; }
  MatrixView<float> coordinates() const { return coordinates_.view(); }
  Metric output_metric() const { return space_.metric(); }

  // The documents nearest to a point of the embedding.
  std::vector<Hit> Nearest(std::span<const float> point, size_t count, Ranking ranking) const;

  // The documents of rows that some search found, nearest first and with their ties.
  std::vector<Hit> Rank(std::span<const Neighbor> rows, size_t count, Ranking ranking,
                        Metric metric, const std::function<double(float)>& to_distance) const;

 private:
  std::vector<Document> documents_;
  std::vector<RowId> row_of_;
  Matrix<float> coordinates_;
  RowLists documents_of_row_;  // Each list in order of ID.
  std::vector<bool> row_has_label_;
  CoordinateSpace space_;
};

}  // namespace lowdim
