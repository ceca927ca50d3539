// A deep autoencoder (Hinton and Salakhutdinov, 2006): an encoder of some hidden layers and a
// linear code layer, and a mirrored decoder. It is trained in up to three stages:
//
//   1. Pretraining. Each layer and its mirror learn to rebuild the output of the layer before.
//   2. Fine-tuning. The whole stack learns to rebuild the input.
//   3. If it is supervised, a softmax layer on the code learns the labels, together with the
//      encoder. The decoder goes on learning too, so that it keeps up with the code.
#pragma once

#include "core/base/context.h"
#include "core/base/progress.h"
#include "core/reducers/autoencoder/options.h"
#include "core/reducers/reducer.h"

namespace lowdim {

struct AutoencoderReport {
  std::vector<EpochLoss> curve;
  size_t parameters = 0;
  size_t held_out_rows = 0;
  // The mean of |x - its reconstruction|^2, in the inputs' units. It is of the held-out rows, or
  // else of a sample of the training rows.
  double squared_error = 0;
  std::optional<double> accuracy;  // Of the softmax layer, on the same rows.
};

StatusOr<Fitted<AutoencoderReport>> Fit(AutoencoderOptions& options, const TrainingTask& task,
                                        const Context& context);

}  // namespace lowdim
