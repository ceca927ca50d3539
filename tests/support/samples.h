// Seeded data with known structure, and slow, obvious references.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/neighbors/neighbor.h"

namespace lowdim::test {

// Runs on three threads, so that tests meet concurrency on any machine.
Context Parallel();

Matrix<float> FromRows(const std::vector<std::vector<float>>& rows);
Matrix<float> Stacked(MatrixView<float> top, MatrixView<float> bottom);

// Standard normal values, plus `offset` in the first column.
Matrix<float> Gaussian(size_t rows, size_t cols, unsigned seed, float offset = 0);
// Gaussian rows in `rank` dimensions, turned into `cols` by one fixed linear map.
Matrix<float> LowRank(size_t rows, size_t rank, size_t cols, unsigned seed);

struct Manifold {
  Matrix<float> points;
  std::vector<double> position;  // Along the sheet.
};
Manifold SwissRoll(size_t rows, unsigned seed);
Manifold SCurve(size_t rows, unsigned seed);

// Words of letters alone, some far commoner than others, from one of a few overlapping topics.
std::vector<std::string> RandomTexts(size_t count, unsigned seed);

// BM25 straight from its formula, for words that spaces separate. 0 for a text with none of them.
std::vector<double> SlowBm25(const std::vector<std::string>& texts, const std::string& query);

double SlowSquaredDistance(std::span<const float> a, std::span<const float> b);
// Every row, nearest first.
std::vector<RowId> SlowRanking(MatrixView<float> rows, std::span<const float> query);

std::vector<double> Column(MatrixView<float> matrix, size_t col);
double Correlation(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace lowdim::test
