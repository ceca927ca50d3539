// TIFF, by libtiff. Grey and RGB samples of 8 or 16 bits are read as they are, a strip or a tile at
// a time. libtiff converts every other kind, such as palettes and fax pages, to 8-bit RGBA.
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "core/features/image/decoder.h"

// Debian's libtiff decodes JBIG with a library under the GPL. We link its static archive, in which
// this definition takes the place of that codec, so the library is left out.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int TIFFInitJBIG(TIFF* /*tiff*/, int /*scheme*/) { return 0; }

namespace lowdim::image_formats {
namespace {

struct TiffFile {
  static tmsize_t Read(thandle_t self, void* bytes, tmsize_t size) {
    auto& file = *static_cast<TiffFile*>(self);
    if (file.offset >= file.bytes.size()) return 0;
    const size_t copied = file.bytes.copy(static_cast<char*>(bytes), size, file.offset);
    file.offset += copied;
    return static_cast<tmsize_t>(copied);
  }
  static toff_t Seek(thandle_t self, toff_t offset, int whence) {
    auto& file = *static_cast<TiffFile*>(self);
    if (whence != SEEK_SET) offset += whence == SEEK_CUR ? file.offset : file.bytes.size();
    return file.offset = offset;
  }
  static toff_t Size(thandle_t self) { return static_cast<TiffFile*>(self)->bytes.size(); }
  // libtiff's messages may quote the file's bytes, so only their fixed part is kept.
  static int OnError(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                     va_list /*values*/) {
    std::string& error = static_cast<TiffFile*>(self)->error;
    if (error.empty()) error.assign(format, std::strcspn(format, "%;,("));
    return 1;
  }

  Status Damaged() const {
    return InvalidArgument("the TIFF file is damaged, or of a kind that cannot be read{}{}",
                           error.empty() ? "" : ": ", error);
  }

  std::string_view bytes;
  toff_t offset = 0;
  std::string error = {};
};

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

TiffHandle OpenTiff(TiffFile& file) {
  constexpr tmsize_t kMostAtOnce = tmsize_t{1} << 30;
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMostAtOnce);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), TiffFile::OnError, &file);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  // "O" reads the list of strips only as it is needed, and "c" leaves one large strip whole.
  return {TIFFClientOpenExt(
              "image", "rmOc", &file, TiffFile::Read,
              [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, TiffFile::Seek,
              [](thandle_t) { return 0; }, TiffFile::Size, nullptr, nullptr, options.get()),
          TIFFClose};
}

template <typename T>
T TagOf(TIFF* tiff, uint32_t tag) {
  T value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// A thumbnail or a smaller copy is no page.
bool HasSecondPage(TiffFile file) {
  file.offset = 0;
  const TiffHandle tiff = OpenTiff(file);
  return tiff != nullptr && TIFFReadDirectory(tiff.get()) != 0 &&
         (TagOf<uint32_t>(tiff.get(), TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0;
}

// The image is stored in blocks of this size: tiles, or strips as wide as it is.
struct TiffLayout {
  explicit TiffLayout(TIFF* tiff, const StoredImage& image)
      : is_tiled(TIFFIsTiled(tiff) != 0),
        width(is_tiled ? TagOf<uint32_t>(tiff, TIFFTAG_TILEWIDTH) : image.width),
        height(is_tiled
                   ? TagOf<uint32_t>(tiff, TIFFTAG_TILELENGTH)
                   : std::min<size_t>(image.height, TagOf<uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP))),
        bits(TagOf<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
        channels(TagOf<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)) {
    const auto photometric = TagOf<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
    uint16_t extras = 0;
    const uint16_t* extra = nullptr;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extras, &extra);
    const size_t alpha = extras == 1 && extra[0] == EXTRASAMPLE_UNASSALPHA ? 1 : 0;
    is_plain = (bits == 8 || bits == 16) && channels == (image.color ? 3 : 1) + alpha &&
               (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_MINISBLACK) &&
               TagOf<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
  }

  size_t row_bytes() const { return (width * channels * bits + 7) / 8; }

  bool is_tiled;
  size_t width;
  size_t height;
  size_t bits;
  size_t channels;
  bool is_plain = false;
};

bool ReadPlainTiff(TIFF* tiff, const StoredImage& image, const TiffLayout& layout,
                   BoxFilter& filter) {
  std::vector<uint8_t> block(layout.row_bytes() * layout.height);
  std::vector<uint16_t> samples;
  PixelRun run{.channels = layout.channels,
               .white = static_cast<uint16_t>(layout.bits == 8 ? UINT8_MAX : UINT16_MAX)};
  uint32_t number = 0;
  for (size_t top = 0; top < image.height; top += layout.height) {
    const size_t rows = std::min(layout.height, image.height - top);
    for (run.first = 0; run.first < image.width; run.first += layout.width) {
      const auto size = static_cast<tmsize_t>(rows * layout.row_bytes());
      const auto read = layout.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      if (read(tiff, number++, block.data(), std::ssize(block)) < size) return false;
      samples.resize(std::min(layout.width, image.width - run.first) * layout.channels);
      run.samples = samples;
      for (run.y = top; run.y < top + rows; ++run.y) {
        const uint8_t* row = &block[(run.y - top) * layout.row_bytes()];
        if (layout.bits == 8) std::copy_n(row, samples.size(), samples.begin());
        if (layout.bits == 16) std::memcpy(samples.data(), row, 2 * samples.size());
        filter.Add(run);
      }
    }
  }
  return true;
}

bool ReadConvertedTiff(TIFF* tiff, const StoredImage& image, BoxFilter& filter) {
  std::vector<uint32_t> pixels(image.width * image.height);
  // Asking for the stored orientation leaves the turning to the filter.
  if (TIFFReadRGBAImageOriented(tiff, image.width, image.height, pixels.data(), image.orientation,
                                1) == 0) {
    return false;
  }
  PixelRun run{.channels = image.color ? 3U : 1U};
  std::vector<uint16_t> samples(image.width * run.channels);
  for (run.samples = samples; run.y < image.height; ++run.y) {
    for (size_t i = 0; i < samples.size(); ++i) {
      const uint32_t pixel = pixels[run.y * image.width + i / run.channels];
      // The colours have been multiplied by alpha, so white is added for the rest.
      samples[i] = std::min(255U, (pixel >> 8 * (i % run.channels) & 255) + 255 - TIFFGetA(pixel));
    }
    filter.Add(run);
  }
  return true;
}

}  // namespace

Status ReadTiff(std::string_view file, const OnHeader& on_header) {
  TiffFile source{file};
  const TiffHandle tiff = OpenTiff(source);
  if (tiff == nullptr) return source.Damaged();
  StoredImage image{
      .width = TagOf<uint32_t>(tiff.get(), TIFFTAG_IMAGEWIDTH),
      .height = TagOf<uint32_t>(tiff.get(), TIFFTAG_IMAGELENGTH),
      .color = TagOf<uint16_t>(tiff.get(), TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_MINISBLACK,
      .orientation = std::clamp<int>(TagOf<uint16_t>(tiff.get(), TIFFTAG_ORIENTATION), 1, 8)};
  const TiffLayout layout(tiff.get(), image);
  if (layout.bits > 16 || TagOf<uint16_t>(tiff.get(), TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT) {
    return InvalidArgument(
        "the TIFF file has signed, floating-point or 32-bit samples, which have no white; save it "
        "with 8 or 16 bits, or send its values as a vector");
  }
  if (layout.channels > 5)
    return InvalidArgument("the TIFF file has {} channels; send them as a vector", layout.channels);
  // Tiles reach past the edges, so the limit on pixels would not bound the work of far larger ones.
  constexpr size_t kLargeTile = 2048;
  if (image.width == 0 || image.height == 0 || layout.width == 0 || layout.height == 0 ||
      layout.width > std::max(kLargeTile, image.width + 15) ||
      layout.height > std::max(kLargeTile, image.height + 15)) {
    return source.Damaged();
  }
  const double stored = std::ceil(1.0 * image.width / layout.width) * layout.width *
                        std::ceil(1.0 * image.height / layout.height) * layout.height;
  if (stored > 4.0 * image.width * image.height + 4 * kLargeTile * kLargeTile)
    return source.Damaged();
  if (TIFFLastDirectory(tiff.get()) == 0 && HasSecondPage(source))
    return InvalidArgument("the TIFF file has several pages; save each as a file of its own");
  image.decoder_bytes = file.size() + 3 * layout.row_bytes() * layout.height +
                        (layout.is_plain ? 0 : 4 * image.width * image.height);
  BoxFilter* filter = on_header(image);
  if (filter == nullptr) return OkStatus();
  const bool is_read = layout.is_plain ? ReadPlainTiff(tiff.get(), image, layout, *filter)
                                       : ReadConvertedTiff(tiff.get(), image, *filter);
  return is_read ? OkStatus() : source.Damaged();
}

}  // namespace lowdim::image_formats
