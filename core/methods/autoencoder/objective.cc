#include "core/methods/autoencoder/objective.h"

#include "core/base/groups.h"
#include "core/methods/autoencoder/losses.h"

namespace lowdim::neural {
namespace {

// Gives 0 for a unit that is dropped, and otherwise the factor that keeps the mean. The mask is a
// hash, so back-propagation finds the same units.
class DropMask {
 public:
  DropMask(const Draw& draw, size_t layer, float dropout)
      : seed_(draw.noise + layer * 0x632BE5AB),
        threshold_(dropout * 0x1p32),
        factor_(1 / (1 - dropout)) {}

  float operator[](uint32_t unit) const {
    uint32_t bits = seed_ + unit * 0x9E3779B9;
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35;
    return (bits ^ (bits >> 16)) < threshold_ ? 0 : factor_;
  }

  void Apply(std::span<float> values) const {
    for (uint32_t unit = 0; unit < values.size(); ++unit) values[unit] *= (*this)[unit];
  }

 private:
  uint32_t seed_;
  uint32_t threshold_;
  float factor_;
};

std::span<float> ValuesOf(Matrix<float>& matrix, Slice rows) {
  return matrix.values().subspan(rows.begin * matrix.cols(),
                                 (rows.end - rows.begin) * matrix.cols());
}

void Copy(Matrix<float>& from, Slice rows, Matrix<float>& to) {
  std::ranges::copy(ValuesOf(from, rows), ValuesOf(to, rows).begin());
}

}  // namespace

Objective::Objective(const Network::Parts& network, FeatureRows rows, Stage stage,
                     size_t batch_size)
    : network_(network),
      rows_(rows),
      stage_(stage),
      output_pass_(2 * stage.last - stage.first - 1),
      targets_(batch_size, network.layers[stage.first].inputs()) {
  constexpr size_t kValuesPerPiece = 1 << 17;
  const size_t end = 2 * network.depth();
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const bool is_mirror = i >= end - stage.last && i < end - stage.first;
    if (i >= stage.last && !is_mirror && !(i == end && stage.with_labels)) continue;
    const Layer& layer = network.layers[i];
    passes_.emplace_back(layer, batch_size, i == 0 && rows.is_sparse());
    if (i < stage.first) continue;
    const size_t step = std::max<size_t>(1, kValuesPerPiece / layer.outputs());
    for (size_t row = 0; row < layer.inputs(); row += step) {
      pieces_.push_back({passes_.size() - 1, {row, std::min(row + step, layer.inputs())}});
    }
    pieces_.push_back({passes_.size() - 1, {layer.inputs(), layer.parameters.rows()}});
  }
}

StatusOr<Objective::Losses> Objective::Run(std::span<const Draw> batch, const Settings& settings,
                                           const Context& context) {
  last_batch_size_ = batch.size();
  // The BLAS rounds by the shape of a slice, so that must not depend on the number of threads.
  const size_t grain = std::clamp<size_t>((batch.size() + 1) / 2, 16, 64);
  std::vector<Losses> parts(batch.size() / grain + 1);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(batch.size(), grain, [&](size_t begin, size_t end) {
    parts[begin / grain] = RunSlice({begin, end}, batch, settings);
  }));
  Losses mean;
  for (const Losses& part : parts) {
    mean.rebuilding += part.rebuilding / batch.size();
    mean.labels += part.labels / batch.size();
  }
  return mean;
}

Status Objective::VisitGradient(const Visit& visit, const Context& context) const {
  return context.ParallelFor(pieces_.size(), 1, [&](size_t i, size_t /*end*/) {
    const auto& [pass, parameters] = pieces_[i];
    const Layer& layer = passes_[pass].layer();
    thread_local std::vector<float> scratch;
    const size_t size = (parameters.end - parameters.begin) * layer.outputs();
    scratch.resize(std::max(scratch.size(), size));
    passes_[pass].ParameterGradient(last_batch_size_, parameters, {scratch.data(), size});
    visit(&layer - network_.layers.data(), parameters.begin * layer.outputs(),
          {scratch.data(), size});
  });
}

void Objective::Encode(Slice rows, std::span<const Draw> batch, float dropout, size_t layers) {
  for (size_t i = 0; i < layers; ++i) {
    LayerPass& pass = passes_[i];
    if (i > 0) Copy(passes_[i - 1].output, rows, pass.input);
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const bool is_sparse = !pass.sparse_input.empty();
      std::vector<SparseEntry> none;
      std::vector<SparseEntry>& sparse = is_sparse ? pass.sparse_input[row] : none;
      const std::span<float> dense = is_sparse ? std::span<float>() : pass.input[row];
      if (i == 0) network_.scaling.ToInput(rows_[batch[row].input], dense, sparse);
      if (dropout == 0 || i < stage_.first) continue;
      const DropMask mask(batch[row], i, dropout);
      mask.Apply(dense);
      for (SparseEntry& entry : sparse) entry.value *= mask[entry.index];
    }
    pass.Forward(rows);
  }
}

void Objective::FillTargets(Slice rows, std::span<const Draw> batch) {
  if (stage_.first > 0) {
    Copy(passes_[stage_.first - 1].output, rows, targets_);
    return;
  }
  for (size_t row = rows.begin; row < rows.end; ++row)
    network_.scaling.ToTarget(rows_[batch[row].target], targets_[row]);
}

Objective::Losses Objective::RunSlice(Slice rows, std::span<const Draw> batch,
                                      const Settings& settings) {
  Encode(rows, batch, settings.dropout, stage_.last);
  for (size_t i = stage_.last; i <= output_pass_; ++i) {
    Copy(passes_[i - 1].output, rows, passes_[i].input);
    passes_[i].Forward(rows);
  }
  FillTargets(rows, batch);
  LayerPass& output = passes_[output_pass_];
  Losses sums;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    sums.rebuilding += MeasureLoss(stage_.first == 0 ? settings.loss : Loss::kSquared,
                                   output.output[row], targets_[row], output.gradient[row]);
  }
  const float weight = settings.rebuilding / batch.size();
  for (float& value : ValuesOf(output.gradient, rows)) value *= weight;
  if (stage_.with_labels) sums.labels = RunLabels(rows, batch);
  if (settings.with_gradient) Backward(rows, batch, settings.dropout);
  return sums;
}

double Objective::RunLabels(Slice rows, std::span<const Draw> batch) {
  LayerPass& head = passes_.back();
  Copy(passes_[stage_.last - 1].output, rows, head.input);
  head.Forward(rows);
  double sum = 0;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    std::vector<float> target(head.layer().outputs());
    if (batch[row].label != kNone) target[batch[row].label] = 1;
    sum += MeasureLoss(Loss::kSoftmax, head.output[row], target, head.gradient[row]);
  }
  for (float& value : ValuesOf(head.gradient, rows)) value /= batch.size();
  return sum;
}

void Objective::Backward(Slice rows, std::span<const Draw> batch, float dropout) {
  for (size_t i = output_pass_; i > stage_.first; --i) {
    Matrix<float>& before = passes_[i - 1].gradient;
    passes_[i].Backward(rows);
    std::ranges::fill(ValuesOf(before, rows), 0);
    passes_[i].AddInputGradient(rows, before);
    if (i == stage_.last && stage_.with_labels) passes_.back().AddInputGradient(rows, before);
    for (size_t row = rows.begin; row < rows.end && i < stage_.last && dropout > 0; ++row) {
      DropMask(batch[row], i, dropout).Apply(before[row]);
    }
  }
  passes_[stage_.first].Backward(rows);
}

}  // namespace lowdim::neural
