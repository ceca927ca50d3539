// The inner loops of short codes, chosen at run time like those of base/kernels.h. The long sums
// are of integers, and so are exact. codebook.h has the maths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/neighbors/codes/code_layout.h"

namespace lowdim {

// An axis is stored as integers of about this length, and so is a row that is projected on it. The
// product of two such lengths fits in 32 bits.
inline constexpr float kIntegerLength = 32000;

// A query in the form that codes are compared with. The estimate for a code is
//
//     offset + bias - scale * unit * (sum of weights[slot] * value[slot] - middle).
struct CodeQuery {
  std::vector<int16_t> weights;
  int32_t middle = 0;
  float unit = 0;
  float offset = 0;
};

// Writes row - center to `centered`, and returns its squared length.
float Center(std::span<const float> row, const float* center, float* centered);

// Writes the projection of a row of that squared length for each slot. `basis` has a row for each
// field, which holds for each pair of columns the two entries of each lane's axis. The length of
// `row` must be even.
void ProjectOnBasis(std::span<const float> row, float squared_length, MatrixView<int16_t> basis,
                    float* slots);

// Rounds a projection to a code of zeros. `squared_length` is that of the row it came from.
void PackCode(std::span<const CodeField> fields, const float* steps, const float* slots,
              float squared_length, uint16_t* code);

// These set `query` to stand for a projection, or for the row that a code stands for.
void WeighSlots(std::span<const CodeField> fields, const float* steps, const float* slots,
                float squared_length, CodeQuery& query);
void WeighCode(std::span<const CodeField> fields, const float* steps, const uint16_t* code,
               CodeQuery& query);

// Writes the estimated squared distance to each of `rows`. It is never negative, nor NaN.
void EstimateDistances(std::span<const CodeField> fields, const CodeQuery& query,
                       MatrixView<uint16_t> codes, std::span<const RowId> rows, float* distances);

}  // namespace lowdim
