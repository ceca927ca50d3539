#include "core/quality/relevance.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace lowdim {
namespace {

double DiscountedGain(std::span<const double> grades, size_t k) {
  double sum = 0;
  for (size_t i = 0; i < std::min(k, grades.size()); ++i)
    sum += std::max(grades[i], 0.0) / std::log2(i + 2);
  return sum;
}

double CountRelevant(std::span<const double> grades) {
  return std::ranges::count_if(grades, [](double grade) { return grade > 0; });
}

}  // namespace

double Ndcg(std::span<const double> ranked, std::span<const double> judged, size_t k) {
  std::vector<double> ideal(judged.begin(), judged.end());
  std::ranges::sort(ideal, std::greater());
  return DiscountedGain(ranked, k) / DiscountedGain(ideal, k);
}

double RelevantRecall(std::span<const double> ranked, std::span<const double> judged) {
  return CountRelevant(ranked) / CountRelevant(judged);
}

}  // namespace lowdim
