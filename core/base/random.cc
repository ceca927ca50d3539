#include "core/base/random.h"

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

}  // namespace lowdim
