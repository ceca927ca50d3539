#pragma once

#include <optional>
#include <vector>

#include "core/reducers/training_set.h"

namespace lowdim {

// The values of these two are part of the file format.
enum class Activation : uint8_t { kNone, kSilu, kRelu, kLogistic };
enum class Loss : uint8_t {
  kSquared,         // Of a linear output.
  kBoundedSquared,  // Of a logistic output, for values in a range. It starts out as the next.
  kCrossEntropy,    // Of a logistic output.
  kSoftmax,         // Cross-entropy with the row as a distribution, as for the words of a text.
};

// Resolve fills in whatever is unset, from the size and the kind of the data.
struct AutoencoderOptions {
  std::optional<std::vector<size_t>> layers = std::nullopt;  // The encoder's hidden widths.
  Activation activation = Activation::kSilu;
  bool layer_norm = true;
  std::optional<Loss> loss = std::nullopt;

  std::optional<size_t> pretraining_epochs = std::nullopt;
  std::optional<size_t> epochs = std::nullopt;
  bool supervised = false;
  std::optional<size_t> supervised_epochs = std::nullopt;

  std::optional<size_t> batch_size = std::nullopt;
  double learning_rate = 2e-3;  // At its peak.
  double weight_decay = 0.1;
  std::optional<double> dropout = std::nullopt;  // Of the inputs to the encoder's layers.
  // The share of the rows that is held out. A stage ends once their loss has not fallen for
  // `patience` epochs, and keeps its best weights.
  std::optional<double> validation_share = std::nullopt;
  size_t patience = 10;
  // Above 0, a row's target is not itself but the end of a random walk of this many steps among
  // `neighbors` neighbours, so that the code keeps what a topic shares.
  std::optional<size_t> smoothing_steps = std::nullopt;
  std::optional<size_t> neighbors = std::nullopt;

  bool operator==(const AutoencoderOptions&) const = default;
};

Status Validate(const AutoencoderOptions& options);
Status Resolve(AutoencoderOptions& options, const TrainingSet& set, std::optional<size_t>& dim);

}  // namespace lowdim
