// The inner loops, compiled for several instruction sets and chosen at run time. Each result is
// summed in an order that depends only on the row length and the CPU type, never on the batch.
// Distances subtract before they square, because |x|^2 - 2 x.y + |y|^2 cancels for close rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/feature_rows.h"
#include "core/base/matrix.h"

namespace lowdim {

float SquaredDistance(const float* a, const float* b, size_t size);

// Sets table[q * stride + r] to SquaredDistance(queries[q], rows[r]), bit for bit.
void SquaredDistanceTable(MatrixView<float> queries, MatrixView<float> rows, float* table,
                          size_t stride);

// A panel is kPanelRows rows stored column by column, so that short rows still fill SIMD lanes.
inline constexpr size_t kPanelRows = 64;

// Writes the squared distance from `query` to each row of the panel, and returns the least.
float SquaredDistancesToPanel(std::span<const float> query, const float* panel, float* distances);
// Does the same for rows of bits, whose squared distance is the number of bits that differ.
uint64_t SquaredDistancesToPanel(std::span<const uint64_t> query, const uint64_t* panel,
                                 uint64_t* distances);

// Returns the distance to a row that is stored by itself, rounded exactly as it would be in a
// panel.
float SquaredDistanceAsInPanel(std::span<const float> query, const float* row);

// Computes gram[i * k + j] = (rows[i] - center) . (rows[j] - center) for j <= i < k, in double
// precision.
void CenteredGram(std::span<const float> center, std::span<const float* const> rows, double* gram);

// A weight block has a row of kBlockWidth values for each column of the inputs.
inline constexpr size_t kBlockWidth = 8;

// Computes scores = row x block.
void MultiplyBlock(const FeatureRow& row, const float* block, float* scores);
// Computes block += row' x steps.
void UpdateBlock(const FeatureRow& row, const float* steps, float* block);

}  // namespace lowdim
