#include "core/reducers/autoencoder/options.h"

#include <bit>
#include <cmath>

#include "core/reducers/autoencoder/scaling.h"

namespace lowdim {
namespace {

constexpr size_t kSmallSet = 2000;

struct Signs {
  bool any_negative = false;
  double share_of_zeros = 0;
};

Signs SignsOf(FeatureRows rows) {
  if (rows.is_sparse()) {
    return {std::ranges::any_of(rows.sparse().entries(),
                                [](const SparseEntry& one) { return one.value < 0; })};
  }
  const std::span<const float> values = rows.dense().values();
  return {std::ranges::any_of(values, [](float value) { return value < 0; }),
          static_cast<double>(std::ranges::count(values, 0)) / values.size()};
}

Loss DefaultLoss(const TrainingSet& set, const Signs& signs) {
  if (set.kind == InputKind::kText) return Loss::kSoftmax;
  if (set.kind == InputKind::kImage) return Loss::kBoundedSquared;
  const bool like_counts = !signs.any_negative &&
                           (set.rows.is_sparse() || signs.share_of_zeros > 0.25) &&
                           neural::OffsetColumns(FindColumnMoments(set.rows)).empty();
  return like_counts ? Loss::kBoundedSquared : Loss::kSquared;
}

Status ResolveLoss(AutoencoderOptions& options, const TrainingSet& set) {
  const Signs signs = SignsOf(set.rows);
  if (!options.loss) options.loss = DefaultLoss(set, signs);
  if (options.loss == Loss::kSoftmax && signs.any_negative) {
    return InvalidArgument(
        "spec.autoencoder.loss is softmax, which needs values that are not negative");
  }
  return OkStatus();
}

std::vector<size_t> DefaultLayers(const TrainingSet& set, size_t dim) {
  const size_t widest = set.examples.size() < kSmallSet ? 256 : 512;
  const size_t width = std::clamp<size_t>(std::bit_ceil(4 * set.rows.cols()), 64, widest);
  return {std::max(width, 2 * dim), std::max(width / 2, 2 * dim)};
}

}  // namespace

Status Validate(const AutoencoderOptions& options) {
  const std::vector<size_t> layers = options.layers.value_or(std::vector<size_t>());
  Status status = CheckRange<size_t>(layers.size(), 0, 16, "spec.autoencoder.layers' number");
  const auto check = [&](const auto& value, double low, double high, std::string_view name) {
    status.Update(
        CheckRange(std::optional(value), low, high, fmt::format("spec.autoencoder.{}", name)));
  };
  for (const size_t width : layers) check(width, 1, 16384, "layers' width");
  check(options.pretraining_epochs, 0, 10'000, "pretraining_epochs");
  check(options.epochs, options.supervised ? 0 : 1, 10'000, "epochs");
  check(options.supervised_epochs, 1, 10'000, "supervised_epochs");
  check(options.batch_size, 1, 65536, "batch_size");
  check(options.learning_rate, 1e-8, 1000, "learning_rate");
  check(options.weight_decay, 0, 10, "weight_decay");
  check(options.dropout, 0, 0.9, "dropout");
  check(options.validation_share, 0, 0.5, "validation_share");
  check(options.patience, 1, 10'000, "patience");
  check(options.smoothing_steps, 0, 100, "smoothing_steps");
  check(options.neighbors, 1, INFINITY, "neighbors");
  if (options.supervised_epochs && !options.supervised) {
    return InvalidArgument("spec.autoencoder.supervised_epochs needs spec.autoencoder.supervised");
  }
  return status;
}

Status Resolve(AutoencoderOptions& options, const TrainingSet& set, std::optional<size_t>& dim) {
  if (options.supervised)
    LOWDIM_RETURN_IF_ERROR(CheckHasClasses(set, "spec.autoencoder.supervised"));
  LOWDIM_RETURN_IF_ERROR(ResolveLoss(options, set));
  const auto fill = [](auto& option, const auto& value) { option = option.value_or(value); };
  const size_t rows = set.examples.size();
  // More rows need fewer passes: 300 for 200 rows, 20 for 60,000, and 5 for a million.
  const auto epochs = std::clamp<size_t>(std::lround(5000 / std::sqrt(rows)), 3, 300);
  fill(options.layers, DefaultLayers(set, dim.value_or(kDefaultDim)));
  fill(options.epochs, options.supervised ? epochs / 3 : epochs);
  fill(options.pretraining_epochs, options.epochs.value_or(0) / 20);
  if (options.supervised) fill(options.supervised_epochs, epochs - epochs / 3);
  fill(options.batch_size, rows < kSmallSet ? 32 : rows < 200'000 ? 128 : 256);
  fill(options.dropout, options.supervised || set.kind == InputKind::kText ? 0.2 : 0);
  fill(options.validation_share, rows < kSmallSet ? 0 : std::min(0.05, 1000.0 / rows));
  fill(options.smoothing_steps, 0);
  if (options.smoothing_steps == 0) {
    return options.neighbors
               ? InvalidArgument(
                     "spec.autoencoder.neighbors needs spec.autoencoder.smoothing_steps")
               : OkStatus();
  }
  LOWDIM_ASSIGN_OR_RETURN(options.neighbors,
                          BoundNeighbors(options.neighbors, 25, set, "spec.autoencoder.neighbors"));
  return OkStatus();
}

}  // namespace lowdim
