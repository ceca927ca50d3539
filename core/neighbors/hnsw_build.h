// Builds an HNSW graph that does not depend on the number of threads.
//
// Rows go in shuffled. The first few, the seeds, make up all the upper levels, and hnswlib links
// them one by one. The others join level 0 in batches that grow with the graph, as in ParlayANN
// (Manohar and others, 2024). First each row of a batch searches the graph as it stood before the
// batch, and chooses its links. Then each row that was chosen takes the links back, in the batch's
// order. No thread reads what another writes in the same step, so there are no locks and no races.
#pragma once

#include <vector>

#include "core/base/context.h"
#include "core/base/feature_rows.h"
#include "core/neighbors/hnsw_graph.h"

namespace lowdim {

struct CodedRows;

std::vector<RowId> InsertionOrder(size_t rows, uint64_t seed);

class HnswBuilder {
 public:
  // Returns the memory that a build takes, the finished graph included.
  static size_t BytesFor(size_t rows);

  HnswBuilder(FeatureRows rows, uint64_t seed);

  // This step takes one thread and needs no codes, so it can run while they are made.
  Status AddSeeds(const Context& context);
  // Measures by `codes`, unless that is null.
  StatusOr<HnswGraph> AddOthers(const CodedRows* codes, const Context& context) &&;

 private:
  Status AddBatch(std::span<const RowId> batch, const CodedRows* codes, const Context& context);

  FeatureRows rows_;
  std::vector<RowId> order_;
  std::vector<uint8_t> levels_;
  size_t seeds_;
  HnswGraph graph_;
};

}  // namespace lowdim
