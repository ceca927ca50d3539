#include "tests/support/samples.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numbers>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include "core/base/thread_pool.h"

namespace lowdim::test {
namespace {

template <typename Place>
Manifold Sheet(size_t rows, unsigned seed, const Place& place) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> uniform;
  Manifold sheet{.points = {rows, 3}};
  for (size_t row = 0; row < rows; ++row) {
    sheet.position.push_back(uniform(engine));
    const std::array<double, 3> point = place(sheet.position.back(), uniform(engine));
    for (size_t col = 0; col < 3; ++col) sheet.points[row][col] = static_cast<float>(point[col]);
  }
  return sheet;
}

}  // namespace

Context Parallel() {
  static ThreadPool pool(3);
  return Context(&pool);
}

Matrix<float> FromRows(const std::vector<std::vector<float>>& rows) {
  Matrix<float> matrix(rows.size(), rows[0].size());
  for (size_t row = 0; row < rows.size(); ++row) std::ranges::copy(rows[row], matrix[row].begin());
  return matrix;
}

Matrix<float> Stacked(MatrixView<float> top, MatrixView<float> bottom) {
  Matrix<float> both(top.rows() + bottom.rows(), top.cols());
  std::ranges::copy(bottom.values(), std::ranges::copy(top.values(), both.data()).out);
  return both;
}

Matrix<float> Gaussian(size_t rows, size_t cols, unsigned seed, float offset) {
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal;
  Matrix<float> matrix(rows, cols);
  for (float& value : matrix.values()) value = normal(engine);
  for (size_t row = 0; row < rows; ++row) matrix[row][0] += offset;
  return matrix;
}

Matrix<float> LowRank(size_t rows, size_t rank, size_t cols, unsigned seed) {
  const Matrix<float> hidden = Gaussian(rows, rank, seed);
  const Matrix<float> map = Gaussian(cols, rank, 12345);
  Matrix<float> matrix(rows, cols);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t col = 0; col < cols; ++col) {
      matrix[row][col] =
          std::inner_product(map[col].begin(), map[col].end(), hidden[row].begin(), 0.0F);
    }
  }
  return matrix;
}

Manifold SwissRoll(size_t rows, unsigned seed) {
  return Sheet(rows, seed, [](double along, double across) {
    const double angle = 1.5 * std::numbers::pi * (1 + 2 * along);
    return std::array{angle * std::cos(angle), 21 * across, angle * std::sin(angle)};
  });
}

Manifold SCurve(size_t rows, unsigned seed) {
  return Sheet(rows, seed, [](double along, double across) {
    const double angle = 3 * std::numbers::pi * (along - 0.5);
    return std::array{std::sin(angle), 2 * across, std::copysign(1 - std::cos(angle), -angle)};
  });
}

std::vector<std::string> RandomTexts(size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::geometric_distribution<unsigned> rarity(0.04);
  std::vector<std::string> texts(count);
  for (std::string& text : texts) {
    const unsigned topic = engine() % 4;
    for (size_t words = 5 + engine() % 20; words > 0; --words) {
      const unsigned word = 20 * topic + rarity(engine);
      text += {'w', static_cast<char>('a' + word / 26 % 26), static_cast<char>('a' + word % 26),
               'q', ' '};
    }
  }
  return texts;
}

std::vector<double> SlowBm25(const std::vector<std::string>& texts, const std::string& query) {
  const auto split = [](const std::string& text) {
    std::istringstream stream(text);
    return std::multiset<std::string>(std::istream_iterator<std::string>(stream), {});
  };
  std::vector<std::multiset<std::string>> documents;
  double mean_length = 0;
  for (const std::string& text : texts) {
    mean_length += static_cast<double>(documents.emplace_back(split(text)).size()) / texts.size();
  }
  std::vector<double> scores(texts.size());
  for (const std::string& word : split(query)) {
    const double with =
        std::ranges::count_if(documents, [&](const auto& one) { return one.contains(word); });
    const double rarity = std::log(1 + (texts.size() - with + 0.5) / (with + 0.5));
    for (size_t i = 0; i < texts.size(); ++i) {
      const double count = documents[i].count(word);
      scores[i] +=
          rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * documents[i].size() / mean_length));
    }
  }
  return scores;
}

double SlowSquaredDistance(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  return sum;
}

std::vector<RowId> SlowRanking(MatrixView<float> rows, std::span<const float> query) {
  std::vector<double> distances(rows.rows());
  for (size_t row = 0; row < rows.rows(); ++row)
    distances[row] = SlowSquaredDistance(rows[row], query);
  std::vector<RowId> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](RowId row) { return distances[row]; });
  return order;
}

std::vector<double> Column(MatrixView<float> matrix, size_t col) {
  std::vector<double> column(matrix.rows());
  for (size_t row = 0; row < matrix.rows(); ++row) column[row] = matrix[row][col];
  return column;
}

double Correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto covariance = [](const std::vector<double>& x, const std::vector<double>& y) {
    const auto size = static_cast<double>(x.size());
    const double mean_x = std::accumulate(x.begin(), x.end(), 0.0) / size;
    const double mean_y = std::accumulate(y.begin(), y.end(), 0.0) / size;
    double sum = 0;
    for (size_t i = 0; i < x.size(); ++i) sum += (x[i] - mean_x) * (y[i] - mean_y);
    return sum;
  };
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b));
}

}  // namespace lowdim::test
