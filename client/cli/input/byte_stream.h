#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/cli/input/unpack_limit.h"

struct gzFile_s;

namespace lowdim::cli {

class Decoder;

struct Line {
  size_t number = 0;  // Lines count from 1.
  std::string text;
  std::string_view ending = "\n";  // It is LF, CRLF or CR.
};

class LineSource {
 public:
  virtual ~LineSource() = default;

  // Returns false at the end.
  virtual bool ReadLine(Line& line) = 0;
};

// Reads bytes once, from start to end.
class ByteStream final : public LineSource {
 public:
  // This fills as much of the buffer as it likes, and returns how much. That is 0 only at the end.
  using Source = std::function<size_t(std::span<char>)>;

  // Reads a file, or standard input for "-", and decompresses any gzip.
  explicit ByteStream(const std::string& path, const UnpackLimit& limit = {});
  explicit ByteStream(Source source);
  ~ByteStream() override;

  // Returns the path of a file with the same bytes, for a format that is not read in order. Those
  // of a pipe or of gzip are copied to a file that has no name. Nothing must have been read.
  std::string SeekablePath();

  // Converts all unread bytes from this encoding to UTF-8. An empty name leaves them as they are.
  // The encoding is never guessed: bytes that do not fit it are a Failure.
  void DecodeFrom(const std::string& encoding);

  // These return the next `size` bytes, or all that are left. The view lasts until the next call.
  std::string_view Peek(size_t size);
  std::string_view Read(size_t size);

  // It drops any byte-order mark.
  bool ReadLine(Line& line) override;
  bool ReadNonBlankLine(Line& line);

  // Returns nothing if the size of the file is unknown, as for a pipe.
  std::optional<double> fraction_read() const;

 private:
  size_t ReadFile(std::span<char> bytes);
  bool Refill();
  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_{nullptr, nullptr};
  std::unique_ptr<FILE, int (*)(FILE*)> copy_{nullptr, nullptr};
  UnpackLimit limit_;
  uint64_t bytes_read_ = 0;
  Source source_;
  std::unique_ptr<Decoder> decoder_;
  uintmax_t file_size_ = 0;
  std::string buffer_;
  size_t start_ = 0;
  size_t lines_read_ = 0;
};

// Returns whether the encoding has code units of several bytes, so that its texts hold zero bytes.
bool IsWideEncoding(const std::string& encoding);

}  // namespace lowdim::cli
