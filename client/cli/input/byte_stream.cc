#include "client/cli/input/byte_stream.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/decoder.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr unsigned kReadBytes = 128 << 10;
constexpr size_t kMaxLineBytes = 256 << 20;

}  // namespace

void ByteStream::Close::operator()(gzFile_s* file) const { gzclose(file); }

ByteStream::ByteStream(const std::string& path)
    : file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb")) {
  if (file_ == nullptr) throw Failure("{}", std::generic_category().message(errno));
  std::error_code not_regular;
  const uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (!not_regular) file_size_ = size;
}

ByteStream::~ByteStream() = default;

void ByteStream::DecodeFrom(const std::string& encoding) {
  if (encoding.empty()) return;
  auto decoder = std::make_unique<Decoder>(encoding);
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
  Read(Peek(2) == "\r\n" ? 2 : 1);
  if (line.text.find('\0') != std::string::npos) {
    throw Failure(
        "line {} holds a zero byte, so this is UTF-16 or a binary format such as a spreadsheet's "
        "own; pass --encoding utf-16, or save it as UTF-8 text",
        line.number);
  }
  return true;
}

std::optional<double> ByteStream::fraction_read() const {
  if (file_size_ == 0) return std::nullopt;
  return static_cast<double>(gzoffset(file_.get())) / static_cast<double>(file_size_);
}

bool ByteStream::Refill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kReadBytes);
  const int got = gzread(file_.get(), &buffer_[kept], kReadBytes);
  buffer_.resize(kept + std::max(got, 0));
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw Failure("{}", std::generic_category().message(errno));
  if (error != Z_OK) throw Failure("the gzip data is damaged or cut short");
  if (decoder_ != nullptr) {
    const std::string text = decoder_->Decode(unread().substr(kept), got == 0);
    buffer_.replace(kept, std::string::npos, text);
  }
  return got > 0 || buffer_.size() > kept;
}

}  // namespace lowdim::cli
