// BMP, by stb_image, which decodes a whole image at once. Its other formats are not compiled in.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition)  // A damaged file must not end the process.
#include <stb/stb_image.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

#include "core/features/image/decoder.h"

namespace lowdim::image_formats {
namespace {

// The fields of the usual header, at their places in the file.
struct BmpHeader {
  explicit BmpHeader(std::string_view file)
      : pixels_at(At<uint32_t>(file, 10)),
        size(At<uint32_t>(file, 14)),
        width(At<int32_t>(file, 18)),
        height(std::abs(int64_t{At<int32_t>(file, 22)})),
        bits(At<uint16_t>(file, 28)),
        compression(At<uint32_t>(file, 30)) {}

  template <typename T>
  static T At(std::string_view file, size_t offset) {
    T value = 0;
    if (offset + sizeof(T) <= file.size()) std::memcpy(&value, &file[offset], sizeof(T));
    return value;
  }

  size_t pixels_at;
  size_t size;
  int64_t width;
  int64_t height;  // It is negative in the file if the top row comes first.
  size_t bits;
  size_t compression;
};

// A grey image is stored as a palette of greys, with four bytes for each.
bool HasGreyPalette(std::string_view file, const BmpHeader& header) {
  for (size_t at = 14 + header.size; at + 4 <= header.pixels_at && header.bits <= 8; at += 4) {
    if (file[at] != file[at + 1] || file[at] != file[at + 2]) return false;
  }
  return header.bits <= 8;
}

}  // namespace

Status ReadBmp(std::string_view file, const OnHeader& on_header) {
  constexpr size_t kPlain = 0;
  constexpr size_t kBitFields = 3;
  const BmpHeader header(file);
  if (header.size < 40 || (header.compression != kPlain && header.compression != kBitFields))
    return InvalidArgument("the BMP file is compressed, or of OS/2's kind; save it as PNG");
  // stb_image would read zeros past the end of the file.
  const size_t row_bytes = (std::max<int64_t>(0, header.width) * header.bits + 31) / 32 * 4;
  if (row_bytes == 0 || header.height == 0 || header.pixels_at < 14 + header.size ||
      header.pixels_at > file.size() || file.size() > INT32_MAX ||
      static_cast<size_t>(header.height) > (file.size() - header.pixels_at) / row_bytes) {
    return InvalidArgument("the BMP file is damaged or cut short");
  }
  StoredImage image{.width = static_cast<size_t>(header.width),
                    .height = static_cast<size_t>(header.height),
                    .color = !HasGreyPalette(file, header)};
  const size_t bytes = 4 * image.width * image.height;
  image.decoder_bytes = bytes + file.size();
  BoxFilter* filter = on_header(image);
  if (filter == nullptr) return OkStatus();
  // An index past the palette's end would read memory that stb_image never set, so the palette is
  // made whole.
  std::string whole(file);
  if (const size_t end = 14 + header.size + (header.bits <= 8 ? 4 << header.bits : 0);
      header.pixels_at < end) {
    whole.insert(header.pixels_at, end - header.pixels_at, '\0');
    const auto pixels_at = static_cast<uint32_t>(end);
    std::memcpy(&whole[10], &pixels_at, sizeof(pixels_at));
  }
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(whole.data()),
                            static_cast<int>(whole.size()), &width, &height, nullptr, 4),
      stbi_image_free);
  if (pixels == nullptr || width != header.width || height != header.height)
    return InvalidArgument("the BMP file is damaged, or of a kind that cannot be read");
  AddRgbaRows({pixels.get(), bytes}, image, *filter);
  return OkStatus();
}

}  // namespace lowdim::image_formats
