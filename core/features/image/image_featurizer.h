#pragma once

#include <map>
#include <utility>

#include "core/features/image/image_shape.h"
#include "core/features/records.h"
#include "core/features/vector_featurizer.h"

namespace lowdim {

namespace v1 {
class ImageOptions;
}

Status Validate(const v1::ImageOptions& options);

// Decodes an image to the model's shape, and treats its pixels as a dense vector.
class ImageFeaturizer final : public Featurizer {
 public:
  ImageFeaturizer(const ImageShape& shape, VectorFeaturizer scaler)
      : shape_(shape), scaler_(std::move(scaler)) {}

  static StatusOr<ImageFeaturizer> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const override;

  InputKind kind() const override { return InputKind::kImage; }
  FeatureTraits traits() const override { return {.has_own_units = false, .is_bounded = true}; }
  Metric metric() const override { return scaler_.metric(); }
  size_t size() const override { return scaler_.size(); }
  double scale() const override { return scaler_.scale(); }

  Status Apply(Input input, Features& features) const override;
  void Invert(std::vector<float>& features) const override { scaler_.Invert(features); }

 private:
  ImageShape shape_;
  VectorFeaturizer scaler_;
};

// Gathers sizes and colour from the headers of the training images, to choose a model's shape.
class ImageSurvey {
 public:
  Status Add(const Records& images);
  bool empty() const { return count_of_size_.empty(); }

  // Fills in the options' defaults. It needs at least one image.
  ImageShape ChooseShape(const v1::ImageOptions& options) const;

 private:
  std::map<std::pair<size_t, size_t>, size_t> count_of_size_;
  bool any_color_ = false;
};

// Returns a row of pixels for each image.
StatusOr<Matrix<float>> DecodeAll(const Records& images, const ImageShape& shape,
                                  const Context& context);

}  // namespace lowdim
