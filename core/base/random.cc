#include "core/base/random.h"

#include <utility>

namespace lowdim {

Random::Random(uint64_t seed, RandomStream stream)
    : engine_(seed + static_cast<uint64_t>(stream) * 0x9E3779B97F4A7C15) {}

void Random::Fill(std::span<double> values) {
  for (double& value : values) value = static_cast<double>(engine_() >> 11) * 0x1p-52 - 1;
}

std::vector<RowId> Random::Sample(size_t population, size_t count) {
  std::vector<RowId> sample;
  for (RowId row = 0; row < population && sample.size() < count; ++row) {
    if (engine_() % (population - row) < count - sample.size()) sample.push_back(row);
  }
  return sample;
}

std::vector<RowId> Random::Permutation(size_t size) {
  std::vector<RowId> order(size);
  for (RowId row = 0; row < size; ++row) {
    order[row] = row;
    std::swap(order[row], order[engine_() % (row + 1)]);
  }
  return order;
}

}  // namespace lowdim
