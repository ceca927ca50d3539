// Netpbm's grey and colour formats: P2 and P3 in decimal, P5 and P6 in binary.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/features/image/decoder.h"

namespace lowdim::image_formats {
namespace {

constexpr std::string_view kSpace = " \t\r\n\v\f";

Status Damaged(std::string_view problem) {
  return InvalidArgument("the PGM or PPM file is damaged: {}", problem);
}

void SkipTo(size_t place, std::string_view& rest) {
  rest.remove_prefix(std::min(place, rest.size()));
}

void SkipComment(std::string_view& rest) {
  if (rest.starts_with('#')) SkipTo(rest.find_first_of("\r\n"), rest);
}

std::optional<uint32_t> TakeDecimal(std::string_view& rest) {
  do {
    SkipComment(rest);
    SkipTo(rest.find_first_not_of(kSpace), rest);
  } while (rest.starts_with('#'));
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
  if (error != std::errc()) return std::nullopt;
  SkipTo(end - rest.begin(), rest);
  return value;
}

uint32_t TakeBigEndian(size_t bytes, std::string_view& rest) {
  uint32_t value = 0;
  for (const char byte : rest.substr(0, bytes)) value = value << 8 | static_cast<uint8_t>(byte);
  rest.remove_prefix(bytes);
  return value;
}

}  // namespace

Status ReadPnm(std::string_view file, const OnHeader& on_header) {
  const bool binary = file[1] >= '5';
  std::string_view rest = file.substr(2);
  const StoredImage image{.width = TakeDecimal(rest).value_or(0),
                          .height = TakeDecimal(rest).value_or(0),
                          .color = file[1] == '3' || file[1] == '6'};
  const uint32_t white = TakeDecimal(rest).value_or(0);
  SkipComment(rest);
  if (image.width == 0 || image.height == 0 || white == 0 || white > UINT16_MAX ||
      rest.find_first_of(kSpace) != 0) {
    return Damaged("its header is not a width, a height and a maximum of up to 65535");
  }
  rest.remove_prefix(1);
  PixelRun run{.channels = image.color ? 3U : 1U, .white = static_cast<uint16_t>(white)};
  const size_t sample_bytes = binary && white > UINT8_MAX ? 2 : 1;
  const size_t row_bytes = image.width * run.channels * sample_bytes;
  if (rest.size() / row_bytes < image.height) return Damaged("it is cut short");
  // Some programs on Windows end the header in CRLF, which would shift every pixel.
  if (binary && rest.size() == row_bytes * image.height + 1 &&
      file.substr(file.size() - rest.size() - 1).starts_with("\r\n")) {
    rest.remove_prefix(1);
  }
  BoxFilter* filter = on_header(image);
  if (filter == nullptr) return OkStatus();
  std::vector<uint16_t> samples(image.width * run.channels);
  for (run.samples = samples; run.y < image.height; ++run.y) {
    for (uint16_t& sample : samples) {
      const auto value = binary ? TakeBigEndian(sample_bytes, rest) : TakeDecimal(rest);
      if (!value || *value > white) return Damaged("a sample is missing or above the maximum");
      sample = static_cast<uint16_t>(*value);
    }
    filter->Add(run);
  }
  if (rest.find_first_not_of(kSpace) == std::string_view::npos) return OkStatus();
  return Damaged("it has more data than its header says");
}

}  // namespace lowdim::image_formats
