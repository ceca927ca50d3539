#include "core/features/image/decoder.h"

#include <libexif/exif-data.h>

#include <memory>
#include <optional>

namespace lowdim {
namespace {

Status Read(std::string_view file, const image_formats::OnHeader& on_header) {
  if (file.starts_with("\x89PNG")) return image_formats::ReadPng(file, on_header);
  if (file.starts_with("\xFF\xD8")) return image_formats::ReadJpeg(file, on_header);
  if (file.starts_with('P') && file.find_first_of("2356") == 1) {
    return image_formats::ReadPnm(file, on_header);
  }
  return InvalidArgument("this is not a PNG, JPEG, PGM or PPM file");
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
