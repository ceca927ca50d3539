// Readers for which a whole file, a line or an argument is one text or image.
#include <absl/strings/ascii.h>

#include <filesystem>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/reader.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

class WholeFileReader final : public Reader {
 public:
  WholeFileReader(ByteStream& stream, bool is_image, std::string id)
      : stream_(stream), is_image_(is_image), id_(std::move(id)) {}

  bool Next(DenseValues& /*values*/, v1::Record& record) override {
    if (std::exchange(done_, true)) return false;
    constexpr size_t kMaxBytes = 256 << 20;
    std::string_view bytes = stream_.Read(kMaxBytes + 1);
    if (bytes.size() > kMaxBytes) throw Failure("it is larger than 256 MiB");
    if (is_image_) {
      record.set_image(std::string(bytes));
    } else {
      if (!IsUtf8(bytes) || bytes.find('\0') != bytes.npos) throw Failure("it {}", kNotUtf8);
      if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
      record.set_text(std::string(bytes));
      record.set_markup(MarkupOf(id_));
    }
    if (IsUtf8(id_)) record.set_id(id_);
    return true;
  }

  std::string Describe() const override {
    return is_image_ || MarkupOf(id_) != v1::MARKUP_UNSPECIFIED
               ? "the whole file"
               : "the whole file, as neither --lines nor --text-column is set";
  }

 private:
  ByteStream& stream_;
  bool is_image_;
  std::string id_;
  bool done_ = false;
};

class LinesReader final : public Reader {
 public:
  explicit LinesReader(ByteStream& stream) : stream_(stream) {}

  bool Next(DenseValues& /*values*/, v1::Record& record) override {
    Line line;
    if (!stream_.ReadNonBlankLine(line)) return false;
    if (!IsUtf8(line.text)) throw Failure("line {} {}", line.number, kNotUtf8);
    record.set_text(std::move(line.text));
    return true;
  }

  std::string Describe() const override { return "one a line"; }

 private:
  ByteStream& stream_;
};

class ArgumentsReader final : public Reader {
 public:
  explicit ArgumentsReader(std::vector<std::string> texts) : texts_(std::move(texts)) {}

  bool Next(DenseValues& /*values*/, v1::Record& record) override {
    if (next_ == texts_.size()) return false;
    if (!IsUtf8(texts_[next_])) throw Failure("{} is not UTF-8", Quoted(texts_[next_]));
    record.set_text(texts_[next_++]);
    return true;
  }

  std::string Describe() const override { return "as typed"; }

 private:
  std::vector<std::string> texts_;
  size_t next_ = 0;
};

}  // namespace

v1::Markup MarkupOf(const std::string& path) {
  std::filesystem::path name = absl::AsciiStrToLower(path);
  if (name.extension() == ".gz") name = name.stem();
  const std::string extension = name.extension();
  if (extension == ".html" || extension == ".htm" || extension == ".xhtml") return v1::MARKUP_HTML;
  const bool is_markdown = extension == ".md" || extension == ".markdown" || extension == ".mdx";
  return is_markdown ? v1::MARKUP_MARKDOWN : v1::MARKUP_UNSPECIFIED;
}

bool BeginsAsImage(std::string_view start) {
  if (start.starts_with("\x89PNG") || start.starts_with("\xFF\xD8\xFF")) return true;
  using namespace std::string_view_literals;
  for (const std::string_view tiff : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(tiff)) return true;
  }
  if (start.starts_with("RIFF") && start.find("WEBPVP8") == 8) return true;
  // A BMP file has the size of its header, which is a small number, in the four bytes from 14 on.
  if (start.starts_with("BM") && start.size() > 18 && start.substr(15, 3) == "\0\0\0"sv)
    return true;
  // A table's first cell may be P5 too, so the size or a comment must follow on a line of its own,
  // or else the pixels must be binary.
  if (!start.starts_with('P') || start.find_first_of("2356") != 1) return false;
  const size_t next = start.find_first_not_of(" \t\r\n", 2);
  if (next == 2 || next == std::string_view::npos) return false;
  if (start[next] != '#' && !absl::ascii_isdigit(start[next])) return false;
  return start[2] == '\n' || start[2] == '\r' || !IsUtf8(start);
}

std::unique_ptr<Reader> MakeWholeFileReader(ByteStream& stream, bool is_image, std::string id) {
  return std::make_unique<WholeFileReader>(stream, is_image, std::move(id));
}

std::unique_ptr<Reader> MakeLinesReader(ByteStream& stream) {
  return std::make_unique<LinesReader>(stream);
}

std::unique_ptr<Reader> MakeArgumentsReader(std::vector<std::string> texts) {
  return std::make_unique<ArgumentsReader>(std::move(texts));
}

}  // namespace lowdim::cli
