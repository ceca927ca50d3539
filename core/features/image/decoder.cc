#include "core/features/image/decoder.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

namespace lowdim {
namespace {

Status Read(std::string_view file, const image_formats::OnHeader& on_header) {
  if (file.starts_with("\x89PNG")) return image_formats::ReadPng(file, on_header);
  if (file.starts_with("\xFF\xD8")) return image_formats::ReadJpeg(file, on_header);
  if (file.starts_with('P') && file.find_first_of("2356") == 1) {
    return image_formats::ReadPnm(file, on_header);
  }
  if (file.starts_with("II") || file.starts_with("MM"))
    return image_formats::ReadTiff(file, on_header);
  if (file.starts_with("RIFF") && file.find("WEBP") == 8)
    return image_formats::ReadWebp(file, on_header);
  if (file.starts_with("BM")) return image_formats::ReadBmp(file, on_header);
  return InvalidArgument("this is not a PNG, JPEG, TIFF, WebP, BMP, PGM or PPM file");
}

}  // namespace

StatusOr<StoredImage> InspectImage(std::string_view file) {
  StoredImage found;
  LOWDIM_RETURN_IF_ERROR(Read(file, [&](const StoredImage& image) {
    found = image;
    return nullptr;
  }));
  return found;
}

Status DecodeImage(std::string_view file, const ImageShape& shape, std::span<float> values) {
  std::optional<BoxFilter> filter;
  LOWDIM_RETURN_IF_ERROR(
      Read(file, [&](const StoredImage& image) { return &filter.emplace(image, shape); }));
  if (filter) filter->Finish(values);
  return OkStatus();
}

void image_formats::AddRgbaRows(std::span<const uint8_t> pixels, const StoredImage& image,
                                BoxFilter& filter) {
  std::vector<uint16_t> samples(4 * image.width);
  for (PixelRun run{.channels = 4, .samples = samples}; run.y < image.height; ++run.y) {
    std::ranges::copy(pixels.subspan(run.y * samples.size(), samples.size()), samples.begin());
    filter.Add(run);
  }
}

int image_formats::ExifOrientation(std::span<const unsigned char> block) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(block.data(), block.size()), exif_data_unref);
  if (data == nullptr) return 1;
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

}  // namespace lowdim
