// Encodes images with a vision transformer such as DINOv2. An image is resized, cropped about its
// centre and normalised as preprocessor_config.json says, and its first token's vector is taken.
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#define STBIR_ASSERT(condition)  // An odd shape must not end the process.
#include <stb/stb_image_resize.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/base/finite.h"
#include "core/features/image/decoder.h"
#include "core/features/metric.h"
#include "core/features/records.h"
#include "server/encoders/encoder.h"

namespace lowdim::server {
namespace {

constexpr size_t kChannels = 3;
// A larger image is first shrunk to this many pixels as it is decoded, so that it is never in
// memory whole. That is still many times what an encoder looks at.
constexpr size_t kMostDecodedPixels = 1 << 21;

struct Extent {
  size_t width = 0;
  size_t height = 0;
};

size_t SideIn(const nlohmann::json& value) {
  constexpr size_t kMost = 2048;
  if (value.is_number_unsigned() && value > 0 && value <= kMost) return value;
  throw std::runtime_error("preprocessor_config.json has a size that is out of range");
}

Extent ExtentIn(const nlohmann::json& size) {
  if (size.is_number()) return {SideIn(size), SideIn(size)};
  return {SideIn(size.at("width")), SideIn(size.at("height"))};
}

class ImageEncoder final : public Encoder {
 public:
  ImageEncoder(const EncoderFolder& folder, std::unique_ptr<Network> network)
      : network_(std::move(network)) {
    constexpr int kBilinear = 2;  // These are Pillow's numbers.
    constexpr int kBicubic = 3;
    if (!folder.Has("preprocessor_config.json"))
      throw std::runtime_error("it has no preprocessor_config.json");
    const nlohmann::json settings = folder.Read("preprocessor_config.json");
    const nlohmann::json& size = settings.at("size");
    const bool crops = settings.value("do_center_crop", false);
    if (crops && (size.is_number() || size.contains("shortest_edge"))) {
      shorter_side_ = SideIn(size.is_number() ? size : size["shortest_edge"]);
    } else {
      resized_ = ExtentIn(size);
    }
    crop_ = crops ? ExtentIn(settings.at("crop_size")) : resized_;
    const Extent least = Resized({1, 1});
    const int resample = settings.value("resample", kBilinear);
    if (crop_.width > least.width || crop_.height > least.height ||
        (resample != kBilinear && resample != kBicubic)) {
      throw std::runtime_error("preprocessor_config.json pads images, or has an unknown filter");
    }
    filter_ = resample == kBicubic ? STBIR_FILTER_CATMULLROM : STBIR_FILTER_TRIANGLE;
    white_ = 255 *
             (settings.value("do_rescale", true) ? settings.value("rescale_factor", 1 / 255.F) : 1);
    if (settings.value("do_normalize", true)) {
      mean_ = settings.at("image_mean");
      deviation_ = settings.at("image_std");
    }
    size_ = Run(std::vector<float>(crop_.width * crop_.height * kChannels)).size();
  }

  InputKind kind() const override { return InputKind::kImage; }
  size_t size() const override { return size_; }

  StatusOr<std::vector<Encoding>> Encode(std::span<const Input> inputs, Side /*side*/,
                                         const MemoryBudget& memory,
                                         const Context& context) const override {
    // The decoder sums in doubles, and then writes floats.
    constexpr size_t kBytesPerPixel = kChannels * (sizeof(double) + sizeof(float));
    size_t working = 0;
    for (const Input input : inputs) {
      const StoredImage image = InspectImage(input.bytes()).value_or(StoredImage());
      working = std::max(
          working, image.decoder_bytes +
                       kBytesPerPixel * std::min(kMostDecodedPixels, image.width * image.height));
    }
    LOWDIM_RETURN_IF_ERROR(memory
                               .Claim(std::min(context.threads(), inputs.size()) * working +
                                      inputs.size() * size_ * sizeof(float))
                               .status());
    std::vector<Encoding> encodings(inputs.size());
    LOWDIM_RETURN_IF_ERROR(context.ParallelFor(inputs.size(), 1, [&](size_t i, size_t /*end*/) {
      const StatusOr<std::vector<float>> pixels = PixelsOf(inputs[i].bytes());
      encodings[i] = pixels.ok() ? Encoding(Run(*pixels)) : pixels.status();
    }));
    return encodings;
  }

 private:
  Extent Resized(Extent upright) const {
    if (shorter_side_ == 0) return resized_;
    const size_t shorter = std::min(upright.width, upright.height);
    return {upright.width * shorter_side_ / shorter, upright.height * shorter_side_ / shorter};
  }

  // Returns the crop, with values from 0 to 1.
  StatusOr<std::vector<float>> PixelsOf(std::string_view file) const {
    LOWDIM_ASSIGN_OR_RETURN(const StoredImage image, InspectImage(file));
    Extent upright{image.width, image.height};
    if (image.transposed()) std::swap(upright.width, upright.height);
    const double shrink =
        std::min(1.0, std::sqrt(1.0 * kMostDecodedPixels / image.width / image.height));
    // The sides are bounded too, so that a sliver's crop stays within the resizer's precision.
    const auto side = [&](size_t length) {
      constexpr double kLongest = 8192;
      return static_cast<size_t>(std::clamp(shrink * length, 1.0, kLongest));
    };
    const ImageShape shape{side(upright.width), side(upright.height), true};
    std::vector<float> whole(shape.values());
    LOWDIM_RETURN_IF_ERROR(DecodeImage(file, shape, whole));

    const Extent resized = Resized(upright);
    const size_t left = (resized.width - crop_.width) / 2;
    const size_t top = (resized.height - crop_.height) / 2;
    // The reference resizes the rows and then the columns, and rounds to bytes after each.
    const Extent narrow{crop_.width, shape.height};
    return Resample(Resample(whole, {shape.width, shape.height}, {resized.width, shape.height},
                             {left, 0}, narrow),
                    narrow, {crop_.width, resized.height}, {0, top}, crop_);
  }

  // Stretches the pixels from one extent to another, and returns the part of size `kept` that has
  // `margin` to its left and above it.
  std::vector<float> Resample(std::span<const float> pixels, Extent from, Extent to, Extent margin,
                              Extent kept) const {
    std::vector<float> result(kept.width * kept.height * kChannels);
    const int done = stbir_resize_subpixel(
        pixels.data(), from.width, from.height, 0, result.data(), kept.width, kept.height, 0,
        STBIR_TYPE_FLOAT, kChannels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
        STBIR_EDGE_CLAMP, filter_, filter_, STBIR_COLORSPACE_LINEAR, nullptr,
        1.F * to.width / from.width, 1.F * to.height / from.height, margin.width, margin.height);
    if (done == 0) throw std::bad_alloc();
    for (float& value : result) value = std::round(255 * std::clamp(value, 0.F, 1.F)) / 255;
    return result;
  }

  std::vector<float> Run(std::span<const float> pixels) const {
    const size_t area = crop_.width * crop_.height;
    std::vector<float> planes(pixels.size());
    for (size_t i = 0; i < pixels.size(); ++i) {
      const size_t channel = i % kChannels;
      planes[channel * area + i / kChannels] =
          (white_ * pixels[i] - mean_[channel]) / deviation_[channel];
    }
    const Network::Output output = network_->RunOnPixels(planes, crop_.width, crop_.height);
    std::vector<float> vector(output.values.begin(), output.values.begin() + output.size);
    if (FindNonFinite<float>(vector))
      throw std::runtime_error("the encoder gave a value that is not finite");
    ScaleToUnitLength(vector, vector);
    return vector;
  }

  std::unique_ptr<Network> network_;
  size_t shorter_side_ = 0;  // If it is 0, every image is stretched to resized_.
  Extent resized_;
  Extent crop_;
  stbir_filter filter_;
  float white_;
  std::array<float, kChannels> mean_ = {0, 0, 0};
  std::array<float, kChannels> deviation_ = {1, 1, 1};
  size_t size_;
};

}  // namespace

std::unique_ptr<Encoder> MakeImageEncoder(const EncoderFolder& folder,
                                          std::unique_ptr<Network> network) {
  return std::make_unique<ImageEncoder>(folder, std::move(network));
}

}  // namespace lowdim::server
