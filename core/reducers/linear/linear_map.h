#pragma once

#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/reducers/reducer.h"

namespace lowdim {

class SectionReader;

// The map of every linear method. With m the training mean, and p x d matrices P and Q,
//
//   y = P'(x - m),   and back,   x ~ m + Q y,
//
// where Q is fitted by least squares. Novelty is |x - m - Q y| over its median in training. Its
// square is |x - m|^2 - 2 y'Q'(x - m) + y'Q'Q y, which for a sparse x touches only its entries.
class LinearMap final : public Reducer, public Reconstructor, public Narrower {
 public:
  static constexpr std::string_view kName = "linear";

  struct Parts {
    std::vector<double> mean;
    Matrix<double> encoder;  // P
    Matrix<double> decoder;  // Q
    double typical_residual = 1;
  };

  explicit LinearMap(Parts parts);
  static StatusOr<std::unique_ptr<LinearMap>> Load(size_t features, SectionReader& reader);

  std::string_view name() const override { return kName; }
  size_t dim() const override { return parts_.encoder.cols(); }
  void Embed(Query& query) const override;
  const Reconstructor* reconstructor() const override { return this; }
  void Reconstruct(std::span<const float> coordinates, std::span<float> features) const override;
  const Narrower* narrower() const override { return this; }
  StatusOr<std::unique_ptr<Reducer>> Narrow(const TrainingTask& task,
                                            const Context& context) const override;
  void Save(SectionWriter& writer) const override;

  // Makes the median novelty of these rows 1.
  void CalibrateNovelty(std::span<const FeatureRow> rows);

 private:
  // M'(x - m). `of_mean` is M'm.
  std::vector<double> Project(const FeatureRow& x, const Matrix<double>& matrix,
                              const std::vector<double>& of_mean) const;
  double SquaredDistanceToMean(const FeatureRow& x) const;
  double Residual(const FeatureRow& x, std::span<const double> y) const;

  Parts parts_;
  std::vector<double> encoded_mean_;  // P'm
  std::vector<double> decoded_mean_;  // Q'm
  Matrix<double> decoder_gram_;       // Q'Q
  double squared_mean_ = 0;
};

}  // namespace lowdim
