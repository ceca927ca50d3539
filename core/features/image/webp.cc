// WebP, by libwebp, which decodes a whole image at once.
#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>
#include <string>
#include <vector>

#include "core/features/image/decoder.h"

namespace lowdim::image_formats {
namespace {

int WebpOrientation(const WebPData& data) {
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks(WebPDemux(&data),
                                                                    WebPDemuxDelete);
  WebPChunkIterator exif;
  if (chunks == nullptr || WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif) == 0) return 1;
  // Some programs write the block's name before it, as in a JPEG, and some do not.
  constexpr std::string_view kName("Exif\0\0", 6);
  std::string block(reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size);
  WebPDemuxReleaseChunkIterator(&exif);
  if (!block.starts_with(kName)) block.insert(0, kName);
  return ExifOrientation({reinterpret_cast<const unsigned char*>(block.data()), block.size()});
}

}  // namespace

Status ReadWebp(std::string_view file, const OnHeader& on_header) {
  const WebPData data{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
    return InvalidArgument("the WebP file is damaged: its header cannot be read");
  if (features.has_animation != 0)
    return InvalidArgument("the WebP file is an animation; save each frame as a file of its own");
  StoredImage image{.width = static_cast<size_t>(features.width),
                    .height = static_cast<size_t>(features.height),
                    .color = true,
                    .orientation = WebpOrientation(data)};
  const size_t bytes = 4 * image.width * image.height;
  image.decoder_bytes = 2 * bytes;  // A lossless image is decoded in a buffer of its own.
  BoxFilter* filter = on_header(image);
  if (filter == nullptr) return OkStatus();
  std::vector<uint8_t> pixels(bytes);
  if (WebPDecodeRGBAInto(data.bytes, data.size, pixels.data(), bytes, 4 * features.width) ==
      nullptr) {
    return InvalidArgument("the WebP file is damaged or cut short");
  }
  AddRgbaRows(pixels, image, *filter);
  return OkStatus();
}

}  // namespace lowdim::image_formats
