#include "client/cli/input/byte_stream.h"

#include <absl/strings/ascii.h>
#include <unicode/ucnv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr unsigned kReadBytes = 128 << 10;
constexpr size_t kMaxLineBytes = 256 << 20;

icu::LocalUConverterPointer OpenConverter(const std::string& encoding) {
  UErrorCode code = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &code));
  // By default ICU would put a substitute in place of invalid bytes, and hide a wrong encoding.
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &code);
  if (U_FAILURE(code) != 0) {
    throw Failure("--encoding {} is not known; try latin-1, windows-1252, utf-16 or gb18030",
                  Quoted(encoding));
  }
  return converter;
}

}  // namespace

// Converts a stream of text in a named encoding to UTF-8.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding)
      : encoding_(encoding), from_(OpenConverter(encoding)), to_(OpenConverter("UTF-8")) {}

  bool is_utf8() const { return ucnv_getType(from_.getAlias()) == UCNV_UTF8; }

  // A character may be split between two calls.
  std::string Decode(std::string_view bytes, bool is_last) {
    constexpr size_t kMostGrowth = 8;  // A byte can stand for two characters of four bytes each.
    constexpr size_t kMostHeldOver = 32;
    std::string text(kMostGrowth * (bytes.size() + kMostHeldOver), '\0');
    char* target = text.data();
    const char* source = bytes.empty() ? "" : bytes.data();
    UErrorCode code = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + text.size(), &source,
                   source + bytes.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                   pivot_.data() + pivot_.size(), 0, static_cast<UBool>(is_last), &code);
    if (U_FAILURE(code) != 0) throw Failure("it is not in --encoding {}", Quoted(encoding_));
    text.resize(target - text.data());
    return text;
  }

 private:
  std::string encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_ = {};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
};

ByteStream::ByteStream(const std::string& path, const UnpackLimit& limit)
    : path_(path),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose),
      limit_(limit),
      source_([this](std::span<char> bytes) { return ReadFile(bytes); }) {
  if (file_ == nullptr) throw Failure("{}", std::generic_category().message(errno));
  std::error_code not_regular;
  const uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (!not_regular) file_size_ = size;
}

ByteStream::ByteStream(Source source) : source_(std::move(source)) {}

ByteStream::~ByteStream() = default;

std::string ByteStream::SeekablePath() {
  if (file_size_ > 0 && gzdirect(file_.get()) != 0) return path_;
  copy_ = {std::tmpfile(), std::fclose};
  bool is_whole = copy_ != nullptr;
  for (std::string_view bytes; is_whole && !(bytes = Read(kReadBytes)).empty();)
    is_whole = std::fwrite(bytes.data(), 1, bytes.size(), copy_.get()) == bytes.size();
  if (!is_whole || std::fflush(copy_.get()) != 0)
    throw Failure("cannot copy it to a file: {}", std::generic_category().message(errno));
  return fmt::format("/proc/self/fd/{}", fileno(copy_.get()));
}

void ByteStream::DecodeFrom(const std::string& encoding) {
  if (encoding.empty()) return;
  auto decoder = std::make_unique<Decoder>(encoding);
  // Latin-1 and its like accept any bytes, so ICU would not notice this mistake.
  if (Peek(kByteOrderMark.size()) == kByteOrderMark && !decoder->is_utf8()) {
    throw Failure("it begins with the byte-order mark of UTF-8, so it is not in --encoding {}",
                  Quoted(encoding));
  }
  decoder_ = std::move(decoder);
  buffer_ = decoder_->Decode(unread(), false);
  start_ = 0;
}

std::string_view ByteStream::Peek(size_t size) {
  while (unread().size() < size && Refill()) {
  }
  return unread().substr(0, size);
}

std::string_view ByteStream::Read(size_t size) {
  const std::string_view bytes = Peek(size);
  start_ += bytes.size();
  return bytes;
}

bool ByteStream::ReadLine(Line& line) {
  if (Peek(kByteOrderMark.size()) == kByteOrderMark) Read(kByteOrderMark.size());
  if (Peek(1).empty()) return false;
  line.number = ++lines_read_;
  size_t length = 0;
  do {
    const std::string_view rest = unread().substr(length);
    length +=
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin();
    if (length > kMaxLineBytes) throw Failure("line {} is longer than 256 MiB", line.number);
  } while (length == unread().size() && Refill());
  line.text = Read(length);
  line.ending = Peek(2) == "\r\n" ? "\r\n" : Peek(1) == "\r" ? "\r" : "\n";
  Read(line.ending.size());
  if (line.text.find('\0') != std::string::npos) {
    throw Failure(
        "line {} holds a zero byte, so this is UTF-16 or a binary format such as a spreadsheet's "
        "own; pass --encoding utf-16, or save it as UTF-8 text",
        line.number);
  }
  return true;
}

bool ByteStream::ReadNonBlankLine(Line& line) {
  while (ReadLine(line)) {
    if (!absl::StripAsciiWhitespace(line.text).empty()) return true;
  }
  return false;
}

std::optional<double> ByteStream::fraction_read() const {
  if (file_size_ == 0) return std::nullopt;
  return static_cast<double>(gzoffset(file_.get())) / static_cast<double>(file_size_);
}

size_t ByteStream::ReadFile(std::span<char> bytes) {
  const int got = gzread(file_.get(), bytes.data(), bytes.size());
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw Failure("{}", std::generic_category().message(errno));
  if (error != Z_OK) throw Failure("the gzip data is damaged or cut short");
  bytes_read_ += got;
  // A pipe has no size, so it counts as a large file.
  constexpr uint64_t kSizeOfPipe = 64 << 20;
  if (gzdirect(file_.get()) == 0)
    limit_.Check(static_cast<double>(bytes_read_), file_size_ > 0 ? file_size_ : kSizeOfPipe);
  return got;
}

bool ByteStream::Refill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kReadBytes);
  const size_t got = source_(std::span(buffer_).subspan(kept));
  buffer_.resize(kept + got);
  if (decoder_ != nullptr) {
    const std::string text = decoder_->Decode(unread().substr(kept), got == 0);
    buffer_.replace(kept, std::string::npos, text);
  }
  return got > 0 || buffer_.size() > kept;
}

bool IsWideEncoding(const std::string& encoding) {
  return !encoding.empty() && ucnv_getMinCharSize(OpenConverter(encoding).getAlias()) > 1;
}

}  // namespace lowdim::cli
