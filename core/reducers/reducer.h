#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/features/query.h"

namespace lowdim {

class NeighborIndex;
class SectionWriter;

// What every method is fitted from.
struct TrainingTask {
  // Over the distinct training rows, which are the first rows of the model's row store. It
  // outlives the reducer.
  const NeighborIndex& index;
  size_t dim;
  uint64_t seed = 0;
  size_t max_solver_bytes = std::numeric_limits<size_t>::max();
};

// The optional way back from coordinates to features.
class Reconstructor {
 public:
  virtual ~Reconstructor() = default;
  virtual void Reconstruct(std::span<const float> coordinates, std::span<float> features) const = 0;
};

// A fitted map from features to coordinates. Immutable, and so thread-safe.
class Reducer {
 public:
  virtual ~Reducer() = default;

  // The method's name in a model file.
  virtual std::string_view name() const = 0;
  virtual size_t dim() const = 0;

  // Fills in the query's coordinates and, if the method can tell, its novelty. The answer depends
  // on this query alone.
  virtual void Embed(Query& query) const = 0;

  // Null if the method has no way back.
  virtual const Reconstructor* reconstructor() const { return nullptr; }

  virtual void Save(SectionWriter& writer) const = 0;
};

template <typename Report>
struct Fitted {
  std::unique_ptr<Reducer> reducer;
  Report report;
  std::vector<std::string> warnings;  // In plain words, each with what to try.
};

}  // namespace lowdim
