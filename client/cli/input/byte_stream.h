#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace lowdim::cli {

class Decoder;

struct Line {
  size_t number = 0;  // From 1.
  std::string text;
};

// A file, or standard input for "-", read once from start to end. Gzip is undone.
class ByteStream {
 public:
  explicit ByteStream(const std::string& path);
  ~ByteStream();

  // All that is still unread is text in this encoding, and will come as UTF-8. Does nothing if the
  // name is empty.
  void DecodeFrom(const std::string& encoding);

  // The next `size` bytes, or all that are left. Valid until the next call.
  std::string_view Peek(size_t size);
  std::string_view Read(size_t size);

  // The next line without its ending, which is LF, CRLF or CR, and without a byte-order mark.
  bool ReadLine(Line& line);

  // How much of the file has been read, if its size is known.
  std::optional<double> fraction_read() const;

 private:
  struct Close {
    void operator()(gzFile_s* file) const;
  };

  bool Refill();
  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }

  std::unique_ptr<gzFile_s, Close> file_;
  std::unique_ptr<Decoder> decoder_;
  uintmax_t file_size_ = 0;
  std::string buffer_;
  size_t start_ = 0;
  size_t lines_read_ = 0;
};

}  // namespace lowdim::cli
