// Decoders for image files, which are told apart by their first bytes. Every error is
// INVALID_ARGUMENT.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/base/status.h"
#include "core/features/image/box_filter.h"

namespace lowdim {

// Reads only the header, in little time and memory whatever size it claims.
StatusOr<StoredImage> InspectImage(std::string_view file);

// Time grows with the stored pixels, and for some formats so does memory, so bound them first.
Status DecodeImage(std::string_view file, const ImageShape& shape, std::span<float> values);

namespace image_formats {

// Each reader calls this once it has read the header. It feeds the pixels to the filter that is
// returned, or stops there if that is null.
using OnHeader = std::function<BoxFilter*(const StoredImage&)>;

Status ReadPng(std::string_view file, const OnHeader& on_header);
Status ReadJpeg(std::string_view file, const OnHeader& on_header);
Status ReadPnm(std::string_view file, const OnHeader& on_header);
Status ReadTiff(std::string_view file, const OnHeader& on_header);
Status ReadWebp(std::string_view file, const OnHeader& on_header);
Status ReadBmp(std::string_view file, const OnHeader& on_header);

// Feeds the filter a whole image that has four bytes for each pixel.
void AddRgbaRows(std::span<const uint8_t> pixels, const StoredImage& image, BoxFilter& filter);

// Returns the orientation in a block that begins "Exif", or 1 if it has no valid one.
int ExifOrientation(std::span<const unsigned char> block);

}  // namespace image_formats
}  // namespace lowdim
