#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <tuple>

#include "client/cli/failure.h"
#include "client/cli/input/reader.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

namespace fs = std::filesystem;

enum class FileKind : uint8_t { kImage, kForeignImage, kText, kAboutTheFolder, kOther };

struct File {
  std::string id;
  FileKind kind;
};

// Operating systems and archivers leave such files behind, so they are skipped without a note.
bool IsClutter(const fs::path& path) {
  const std::string name = absl::AsciiStrToLower(path.filename().string());
  return name.starts_with('.') || name == "__macosx" || name == "thumbs.db" ||
         name == "desktop.ini";
}

FileKind KindOfFile(const fs::path& path, const std::string& encoding) {
  using Words = std::set<std::string>;
  static const Words images =
      absl::StrSplit(".png .jpg .jpeg .pgm .ppm .pnm .tif .tiff .webp .bmp", ' ');
  static const Words foreign_images = absl::StrSplit(".avif .dcm .gif .heic .heif .jp2 .jxl", ' ');
  static const Words neither =
      absl::StrSplit(".doc .docx .npy .odt .pdf .svg .tar .xls .xlsx .zip", ' ');
  static const Words about_the_folder = absl::StrSplit("copying licence license readme", ' ');
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (!fs::is_regular_file(path) || neither.contains(extension)) return FileKind::kOther;
  if (images.contains(extension)) return FileKind::kImage;
  if (foreign_images.contains(extension)) return FileKind::kForeignImage;
  if (about_the_folder.contains(absl::AsciiStrToLower(path.stem().string())))
    return FileKind::kAboutTheFolder;
  ByteStream stream(path);
  const std::string_view start = stream.Peek(1024);
  if (BeginsAsImage(start)) return FileKind::kImage;
  if (start.find('\0') == std::string_view::npos || IsWideEncoding(encoding))
    return FileKind::kText;
  // Zero bytes mean a binary file. One that claims to be text, by its name or by a byte-order mark,
  // is not skipped, so that reading it fails and asks for --encoding.
  const bool claims_text =
      extension == ".txt" || start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
  return claims_text ? FileKind::kText : FileKind::kOther;
}

// Takes a run of digits or one other byte from the front. The results compare in natural order.
std::tuple<unsigned char, size_t, std::string_view> TakeToken(std::string_view& rest) {
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  if (digits == 0) {
    const char byte = rest[0];
    rest.remove_prefix(1);
    return {byte == '/' ? '\0' : byte, 0, ""};  // This keeps a folder's files together.
  }
  const size_t zeros = std::min(rest.find_first_not_of('0'), digits);
  const std::string_view number = rest.substr(zeros, digits - zeros);
  rest.remove_prefix(digits);
  return {'0', number.size(), number};
}

// Compares byte by byte, but a run of digits counts as its number, so that 2 comes before 10.
bool IsNaturallyBefore(std::string_view a, std::string_view b) {
  std::string_view rest_of_a = a;
  std::string_view rest_of_b = b;
  while (!rest_of_a.empty() && !rest_of_b.empty()) {
    const auto order = TakeToken(rest_of_a) <=> TakeToken(rest_of_b);
    if (std::is_neq(order)) return std::is_lt(order);
  }
  return rest_of_a.empty() && (!rest_of_b.empty() || a < b);
}

bool IsExcluded(const fs::path& id, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    if (pattern.ends_with('/')) pattern.pop_back();
    return fnmatch(pattern.c_str(), id.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), id.filename().c_str(), 0) == 0;
  });
}

std::vector<File> ListFiles(const InputOptions& options) try {
  const fs::path root = options.path;
  std::vector<File> files;
  for (fs::recursive_directory_iterator at(root, fs::directory_options::follow_directory_symlink);
       at != fs::recursive_directory_iterator(); ++at) {
    const std::string id = at->path().lexically_relative(root).generic_string();
    if (IsClutter(at->path()) || IsExcluded(id, options.excluded)) {
      at.disable_recursion_pending();
    } else if (!at->is_directory()) {
      files.push_back({id, WithErrorPrefix(Printable(id), [&] {
                         return KindOfFile(at->path(), options.encoding);
                       })});
    }
  }
  std::ranges::sort(files, IsNaturallyBefore, &File::id);
  return files;
} catch (const fs::filesystem_error& error) {
  throw Failure("{}: {}", Printable(error.path1().string()), error.code().message());
}

bool IsPage(const File& file) {
  return (file.kind == FileKind::kText || file.kind == FileKind::kAboutTheFolder) &&
         MarkupOf(file.id) != v1::MARKUP_UNSPECIFIED;
}

// Returns whether the pages name most of the images, which are then their illustrations.
bool PagesShowTheImages(const fs::path& root, const std::vector<File>& files) {
  std::multiset<std::string, std::less<>> unnamed;
  for (const File& file : files) {
    if (file.kind == FileKind::kImage) unnamed.insert(fs::path(file.id).filename());
  }
  const size_t images = unnamed.size();
  for (const File& file : files) {
    if (!IsPage(file)) continue;
    std::ostringstream page;
    page << std::ifstream(root / file.id).rdbuf();
    for (const auto word : absl::StrSplit(page.str(), absl::ByAnyChar("/\"'()<>=?# \r\n")))
      unnamed.erase(std::string(word));
  }
  return 2 * unnamed.size() < images;
}

// In a folder of documentation a README is one of the pages, and styles, scripts, data and pictures
// are none. Returns whether it is such a folder. A few notes beside a data set must not make it
// one.
bool KeepOnlyPagesOfASite(const fs::path& root, bool wants_texts, std::vector<File>& files) {
  using Extensions = std::set<std::string>;
  constexpr int kMostImagesForAPage = 10;
  static const Extensions code = absl::StrSplit(".css .js .map .mjs .scss", ' ');
  static const Extensions data = absl::StrSplit(".json .xml .yaml .yml", ' ');
  const auto is_text_of = [](const File& file, const Extensions& extensions) {
    return file.kind == FileKind::kText &&
           extensions.contains(absl::AsciiStrToLower(fs::path(file.id).extension().string()));
  };
  ptrdiff_t pages = 0;
  ptrdiff_t other_texts = 0;
  for (const File& file : files) {
    if (file.kind == FileKind::kText && !is_text_of(file, code))
      ++(IsPage(file) ? pages : other_texts);
  }
  const auto images = std::ranges::count(files, FileKind::kImage, &File::kind);
  if (pages == 0 || pages < other_texts) return false;
  if (!wants_texts && images >= pages + other_texts &&
      (images > kMostImagesForAPage * pages || !PagesShowTheImages(root, files))) {
    return false;
  }
  for (File& file : files) {
    if (IsPage(file)) file.kind = FileKind::kText;
    if (is_text_of(file, code) || is_text_of(file, data)) file.kind = FileKind::kOther;
  }
  return true;
}

class FolderReader final : public Reader {
 public:
  FolderReader(const InputOptions& options, v1::InputKind expected)
      : root_(options.path), encoding_(options.encoding) {
    std::vector<File> files = ListFiles(options);
    const bool is_site = expected != v1::INPUT_KIND_IMAGE &&
                         KeepOnlyPagesOfASite(root_, expected == v1::INPUT_KIND_TEXT, files);
    const auto foreign = std::ranges::count(files, FileKind::kForeignImage, &File::kind);
    const auto images = std::ranges::count(files, FileKind::kImage, &File::kind);
    const auto texts = std::ranges::count(files, FileKind::kText, &File::kind);
    of_images_ = expected == v1::INPUT_KIND_IMAGE             ? images > 0
                 : expected == v1::INPUT_KIND_TEXT || is_site ? texts == 0
                                                              : images >= texts;
    // To skip these would drop part of the data, perhaps a whole class.
    if (of_images_ && foreign > 0) {
      throw Failure(
          "it has {} not in PNG, JPEG, TIFF, WebP, BMP, PGM or PPM, such as {}; convert or remove "
          "those",
          Counted(foreign, "image"),
          Quoted(std::ranges::find(files, FileKind::kForeignImage, &File::kind)->id));
    }
    for (const File& file : files) {
      const bool is_wanted = file.kind == (of_images_ ? FileKind::kImage : FileKind::kText);
      (is_wanted ? ids_ : skipped_).push_back(file.id);
    }
    if (ids_.empty()) {
      throw Failure("the folder has no texts, and no images{}", DescribeSkipped());
    }
  }

  bool Next(DenseValues& values, v1::Record& record) override {
    if (next_ == ids_.size()) return false;
    const std::string& id = ids_[next_++];
    WithErrorPrefix(Printable(id), [&] {
      if (!IsUtf8(id)) throw Failure("its name is not UTF-8; rename it");
      ByteStream stream(root_ / id);
      if (!of_images_) stream.DecodeFrom(encoding_);
      MakeWholeFileReader(stream, of_images_, id)->Next(values, record);
    });
    if (const size_t slash = id.find('/'); slash != std::string::npos) {
      record.set_label(id.substr(0, slash));
    }
    return true;
  }

  std::string Describe() const override { return "a folder" + DescribeSkipped(); }

  std::optional<double> fraction_read() const override {
    return static_cast<double>(next_) / static_cast<double>(ids_.size());
  }

 private:
  std::string DescribeSkipped() const {
    constexpr size_t kNamed = 3;
    if (skipped_.empty()) return "";
    std::string names;
    for (size_t i = 0; i < std::min(skipped_.size(), kNamed); ++i) {
      names += (i == 0 ? "" : ", ") + Quoted(skipped_[i]);
    }
    return fmt::format(", skipped {} ({}{})", Counted(skipped_.size(), "other file"), names,
                       skipped_.size() > kNamed ? ", ..." : "");
  }

  fs::path root_;
  std::string encoding_;
  bool of_images_ = false;
  std::vector<std::string> ids_;
  std::vector<std::string> skipped_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeFolderReader(const InputOptions& options, v1::InputKind expected) {
  return std::make_unique<FolderReader>(options, expected);
}

}  // namespace lowdim::cli
