// Seeded randomness that gives the same values with every standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "core/base/matrix.h"

namespace lowdim {

// Each use of a fit's seed draws from its own stream, so that a sample which tunes something is
// independent of the sample which then measures it.
enum class RandomStream : uint8_t {
  kTrainingSample,
  kIndexOrder,
  kIndexProbes,
  kQualitySample = 4,
  kStartVectors,
  kLayout,
  kCodes,
  kLinearSample,
  kBatches,
  kHeldOut,
  kPaths,
  kShapeSample,
  kFolds,
  kTuningSample,
  kPicture,
  kMadeUpOutliers,
  kLeftOut,
  kLinearOrder,
  kTrees,
  kLandmarks,
  kCodeProbes,
};

class Random {
 public:
  Random(uint64_t seed, RandomStream stream);

  uint64_t Bits() { return engine_(); }

  // Fills `values` with numbers that are uniform in [-1, 1).
  void Fill(std::span<double> values);

  // Returns min(count, population) different numbers below `population`, in ascending order.
  std::vector<RowId> Sample(size_t population, size_t count);

  // Returns the numbers below `size`, shuffled.
  std::vector<RowId> Permutation(size_t size);

 private:
  std::mt19937_64 engine_;
};

}  // namespace lowdim
