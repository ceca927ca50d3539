#include "core/neighbors/inverted_index.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace lowdim {

InvertedIndex::InvertedIndex(SparseView rows)
    : postings_(rows.rows(),
                [&](size_t row, const Postings::Add& add) {
                  for (const SparseEntry& entry : rows[row]) add(entry.index, entry.value);
                }),
      squared_lengths_(rows.rows()) {
  for (size_t row = 0; row < rows.rows(); ++row) squared_lengths_[row] = SquaredLength(rows[row]);
}

double InvertedIndex::StepsPerQuery(SparseView rows) {
  absl::flat_hash_map<uint32_t, double> rows_with;
  for (const SparseEntry& entry : rows.entries()) ++rows_with[entry.index];
  double pairs = 0;
  for (const auto& [column, count] : rows_with) pairs += count * count;
  const auto size = static_cast<double>(rows.rows());
  return size + pairs / size;
}

void InvertedIndex::SquaredDistances(SparseRow query, std::span<float> distances) const {
  std::vector<double> dots(squared_lengths_.size());
  for (const SparseEntry& entry : query) {
    for (const auto& [row, value] : postings_.Find(entry.index)) {
      dots[row] += double{entry.value} * value;
    }
  }
  const double own = SquaredLength(query);
  for (size_t row = 0; row < dots.size(); ++row) {
    distances[row] = static_cast<float>(std::max(0.0, own + squared_lengths_[row] - 2 * dots[row]));
  }
}

}  // namespace lowdim
