#include "core/classify/linear_trainer.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/kernels.h"
#include "core/base/prefetch.h"
#include "core/base/priority.h"
#include "core/base/random.h"
#include "core/base/row_kernels.h"
#include "core/classify/softmax.h"
#include "core/features/scaling.h"
#include "core/features/units.h"

namespace lowdim {
namespace {

using Lanes = std::array<float, kBlockWidth>;

Lanes ScoresIn(const Matrix<float>& block, const FeatureRow& row) {
  Lanes scores;
  MultiplyBlock(row, block.data(), scores.data());
  for (size_t lane = 0; lane < kBlockWidth; ++lane) scores[lane] += block[block.rows() - 1][lane];
  return scores;
}

// Takes one row's step in the dual. `own_lane` is the lane of its class, if the block has that
// class.
void StepOn(const FeatureRow& row, float squared_length, size_t own_lane, float softness,
            std::span<float> duals, Matrix<float>& block) {
  Lanes steps = ScoresIn(block, row);
  const float reach = 1 / (squared_length + 1 + softness);
  bool moved = false;
  for (size_t lane = 0; lane < duals.size(); ++lane) {
    const float sign = lane == own_lane ? 1 : -1;
    const float before = duals[lane];
    duals[lane] = std::max(0.0F, before - (sign * steps[lane] - 1 + softness * before) * reach);
    steps[lane] = sign * (duals[lane] - before);
    moved |= steps[lane] != 0;
  }
  if (!moved) return;
  std::fill(steps.begin() + duals.size(), steps.end(), 0);
  UpdateBlock(row, steps.data(), block.data());
  for (size_t lane = 0; lane < kBlockWidth; ++lane) block[block.rows() - 1][lane] += steps[lane];
}

// Returns column factors that give the rows a mean squared length of 1, once no column's values are
// over four times the size of a typical column's.
std::vector<float> SparseFactors(const SparseRows& rows, size_t cols) {
  std::vector<double> squares(cols);
  std::vector<double> counts(cols);
  for (const auto& [col, value] : rows.entries) {
    squares[col] += double{value} * value;
    ++counts[col];
  }
  for (size_t col = 0; col < cols; ++col) squares[col] /= counts[col];
  const double most = 16 * MedianOfPositive(squares);
  double sum = 0;
  for (size_t col = 0; col < cols; ++col) sum += counts[col] * std::min(most, squares[col]);
  std::vector<float> factors(cols, 1);
  for (size_t col = 0; col < cols && sum > 0; ++col) {
    const double kept = most / std::max(most, squares[col]);
    factors[col] = Narrowed(std::sqrt(kept * rows.view().rows() / sum));
  }
  return factors;
}

}  // namespace

LinearTrainer::LinearTrainer(std::vector<Example> examples, size_t classes, uint64_t seed)
    : examples_(std::move(examples)), classes_(classes), seed_(seed) {
  examples_[0].row.is_sparse() ? CompactSparseColumns() : ScaleDenseColumns();
  std::vector<float> scratch;
  const std::vector<float> zeros(means_.size());
  for (RowId i = 0; i < examples_.size(); ++i) {
    const FeatureRow row = Scaled(i, scratch);
    squared_lengths_.push_back(SquaredDistance(row, row.is_sparse() ? FeatureRow() : zeros));
  }
  // The more rows there are, the fewer passes they need. A row's own step costs about as much as 64
  // values.
  constexpr size_t kValuesPerFit = 100'000'000;
  const size_t values = sparse_.entries.size() + examples_.size() * (means_.size() + 64);
  epochs_ = std::clamp<size_t>(kValuesPerFit / (values * blocks()), 2, 10);
  constexpr size_t kValuesPerTrial = 10'000'000;
  most_trial_rows_ =
      std::max<size_t>(200 * classes_, 1.0 * kValuesPerTrial / values * examples_.size());
}

void LinearTrainer::ScaleDenseColumns() {
  constexpr size_t kSampleRows = 4096;
  constexpr double kSmoothing = 0.1;  // This keeps a column that hardly varies from being blown up.
  const size_t cols = examples_[0].row.dense.size();
  const std::vector<RowId> sample =
      Random(seed_, RandomStream::kLinearSample).Sample(examples_.size(), kSampleRows);
  Matrix<float> sampled(sample.size(), cols);
  for (size_t i = 0; i < sample.size(); ++i)
    std::ranges::copy(examples_[sample[i]].row.dense, sampled[i].begin());
  std::vector<double> variances;
  for (const ColumnSpread& spread : FindSpreads(sampled.view())) {
    means_.push_back(static_cast<float>(spread.mean));
    variances.push_back(spread.deviation * spread.deviation);
  }
  // One wide column must not set the floor for all the others.
  const double mean = std::reduce(variances.begin(), variances.end()) / cols;
  const double floor = kSmoothing * std::min(mean, 10 * MedianOfPositive(variances)) + 1e-60;
  double squared_length = 1e-6;
  for (const double variance : variances) squared_length += variance / (variance + floor);
  for (const double variance : variances) {
    factors_.push_back(Narrowed(1 / std::sqrt((variance + floor) * squared_length)));
  }
}

// Past a bound on the size of the weights, the rarest columns are left out.
void LinearTrainer::CompactSparseColumns() {
  constexpr size_t kMostWeights = size_t{1} << 24;
  // This first counts each column's rows, and later holds its new index.
  absl::flat_hash_map<uint32_t, uint32_t> number_of;
  for (const Example& example : examples_) {
    for (const SparseEntry& entry : example.row.sparse) ++number_of[entry.index];
  }
  for (const auto& [column, rows] : number_of) columns_.push_back(column);
  if (const size_t most = kMostWeights / (blocks() * kBlockWidth); columns_.size() > most) {
    std::ranges::nth_element(columns_, columns_.begin() + most, std::greater(),
                             [&](uint32_t column) { return std::pair(number_of[column], column); });
    columns_.resize(most);
  }
  std::ranges::sort(columns_);
  number_of.clear();
  for (const uint32_t column : columns_) number_of.emplace(column, number_of.size());
  for (const Example& example : examples_) {
    for (const SparseEntry& entry : example.row.sparse) {
      const auto found = number_of.find(entry.index);
      if (found != number_of.end()) sparse_.entries.push_back({found->second, entry.value});
    }
    sparse_.offsets.push_back(sparse_.entries.size());
  }
  factors_ = SparseFactors(sparse_, columns_.size());
  for (SparseEntry& entry : sparse_.entries) entry.value *= factors_[entry.index];
}

size_t LinearTrainer::blocks() const { return (classes_ + kBlockWidth - 1) / kBlockWidth; }

size_t LinearTrainer::Bytes(size_t threads) const {
  const size_t of_block = (2 * factors_.size() + examples_.size()) * sizeof(Lanes);
  return threads * of_block + factors_.size() * classes_ * sizeof(float) +
         sparse_.entries.size() * sizeof(SparseEntry);
}

FeatureRow LinearTrainer::Scaled(RowId example, std::vector<float>& scratch) const {
  if (means_.empty()) return sparse_.view()[example];
  const std::span<const float> row = examples_[example].row.dense;
  scratch.resize(row.size());
  constexpr float kWild = 5;  // The bound is a multiple of the length of a typical row.
  ScaleColumns(row, means_.data(), factors_.data(), kWild, scratch.data());
  return scratch;
}

Matrix<float> LinearTrainer::FitBlock(std::span<const RowId> training, size_t first, double cost,
                                      size_t epochs, const Context& context) const {
  constexpr size_t kSnapshots = 8;
  Matrix<float> block(factors_.size() + 1, kBlockWidth);
  Matrix<float> mean(block.rows(), kBlockWidth);
  Matrix<float> duals(training.size(), std::min(kBlockWidth, classes_ - first));
  Random random(seed_, RandomStream::kLinearOrder);
  std::vector<float> scratch;
  for (size_t epoch = 1; epoch <= epochs; ++epoch) {
    const std::vector<RowId> order = random.Permutation(training.size());
    for (size_t part = 0, at = 0; part < kSnapshots; ++part) {
      if (!context.CheckStop().ok()) return mean;
      for (; at < order.size() * (part + 1) / kSnapshots; ++at) {
        if (at % 256 == 0) YieldToQueries();
        const RowId i = training[order[at]];
        // The order is random, so each row would otherwise begin with a wait for memory.
        if (at + 4 < order.size()) __builtin_prefetch(&examples_[training[order[at + 4]]]);
        if (at + 3 < order.size()) __builtin_prefetch(duals[order[at + 3]].data());
        if (at + 2 < order.size()) Prefetch(examples_[training[order[at + 2]]].row.dense, 4096);
        StepOn(Scaled(i, scratch), squared_lengths_[i], examples_[i].label - first,
               static_cast<float>(0.5 / cost), duals[order[at]], block);
      }
      if (epoch < epochs) continue;
      for (size_t i = 0; i < mean.values().size(); ++i)
        mean.data()[i] += block.data()[i] / kSnapshots;
    }
  }
  return mean;
}

StatusOr<std::vector<Matrix<float>>> LinearTrainer::Try(std::span<const Trial> trials,
                                                        const Context& context) const {
  std::vector<Matrix<float>> scores;
  scores.reserve(trials.size());
  for (const Trial& trial : trials) scores.emplace_back(trial.held_out.size(), classes_);
  LOWDIM_RETURN_IF_ERROR(
      context.ParallelFor(trials.size() * blocks(), 1, [&](size_t job, size_t /*end*/) {
        const Trial& trial = trials[job / blocks()];
        const size_t first = job % blocks() * kBlockWidth;
        // A part of a large set stands in for the whole if each of its rows costs that much more.
        const auto part =
            std::span(trial.training).first(std::min(trial.training.size(), most_trial_rows_));
        const double cost = trial.cost * trial.training.size() / std::max<size_t>(1, part.size());
        const Matrix<float> block = FitBlock(part, first, cost, epochs_, context);
        std::vector<float> scratch;
        for (size_t i = 0; i < trial.held_out.size(); ++i) {
          const Lanes found = ScoresIn(block, Scaled(trial.held_out[i], scratch));
          std::copy_n(found.begin(), std::min(kBlockWidth, classes_ - first),
                      &scores[job / blocks()][i][first]);
        }
      }));
  LOWDIM_RETURN_IF_ERROR(context.CheckStop());
  return scores;
}

StatusOr<LinearScorer> LinearTrainer::Fit(double cost, const Context& context) const {
  std::vector<RowId> all(examples_.size());
  std::iota(all.begin(), all.end(), 0);
  LinearScorer scorer{.columns = columns_, .weights = {factors_.size() + 1, classes_}};
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(blocks(), 1, [&](size_t job, size_t /*end*/) {
    const size_t first = job * kBlockWidth;
    Unscale(FitBlock(all, first, cost, epochs_, context), first, scorer);
  }));
  LOWDIM_RETURN_IF_ERROR(context.CheckStop());
  return scorer;
}

void LinearTrainer::Unscale(const Matrix<float>& weights, size_t first,
                            LinearScorer& scorer) const {
  const size_t cols = factors_.size();
  for (size_t lane = 0; lane < std::min(weights.cols(), classes_ - first); ++lane) {
    double bias = weights[cols][lane];
    for (size_t col = 0; col < cols; ++col) {
      const float weight = Narrowed(double{weights[col][lane]} * factors_[col]);
      scorer.weights[col][first + lane] = weight;
      if (!means_.empty()) bias -= double{weight} * means_[col];
    }
    scorer.weights[cols][first + lane] = Narrowed(bias);
  }
}

// Bounds the work of one step. A row's exponentials cost about as much as 32 columns.
size_t LinearTrainer::MostJointRows() const {
  return 4'000'000 / ((means_.size() + 32) * classes_);
}

bool LinearTrainer::CanFitJointly() const {
  return !means_.empty() && MostJointRows() >= std::min<size_t>(examples_.size(), 2000);
}

Matrix<double> LinearTrainer::ScaledWithOnes(std::span<const RowId> examples) const {
  Matrix<double> rows(examples.size(), means_.size() + 1);
  std::vector<float> scratch;
  for (size_t i = 0; i < examples.size(); ++i) {
    std::ranges::copy(Scaled(examples[i], scratch).dense, rows[i].begin());
    rows[i].back() = 1;
  }
  return rows;
}

Matrix<float> LinearTrainer::FitTogether(std::span<const RowId> training,
                                         const Context& context) const {
  constexpr double kCostByColumn = 4;
  std::vector<RowId> sample =
      Random(seed_, RandomStream::kLinearSample).Sample(training.size(), MostJointRows());
  std::vector<RowId> labels;
  labels.reserve(sample.size());
  for (RowId& i : sample) {
    i = training[i];
    labels.push_back(examples_[i].label);
  }
  const Matrix<double> rows = ScaledWithOnes(sample);
  return FitSoftmax(rows.view(), labels, classes_, kCostByColumn * means_.size(), context);
}

Matrix<float> LinearTrainer::TryJointly(const Trial& trial, const Context& context) const {
  const LinearScorer scaled{.weights = FitTogether(trial.training, context)};
  Matrix<float> scores(trial.held_out.size(), classes_);
  std::vector<float> scratch;
  for (size_t i = 0; i < scores.rows(); ++i)
    std::ranges::copy(scaled.Score(Scaled(trial.held_out[i], scratch)), scores[i].begin());
  return scores;
}

StatusOr<LinearScorer> LinearTrainer::FitJointly(const Context& context) const {
  std::vector<RowId> all(examples_.size());
  std::iota(all.begin(), all.end(), 0);
  LinearScorer scorer{.weights = {factors_.size() + 1, classes_}};
  Unscale(FitTogether(all, context), 0, scorer);
  LOWDIM_RETURN_IF_ERROR(context.CheckStop());
  return scorer;
}

}  // namespace lowdim
