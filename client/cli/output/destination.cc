#include "client/cli/output/destination.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {

namespace fs = std::filesystem;

Format ChooseFormat(std::optional<Format> asked, const std::string& path,
                    std::optional<Format> also_allowed) {
  if (asked) return *asked;
  if (path.empty()) return Format::kTable;
  const std::string extension = absl::AsciiStrToLower(fs::path(path).extension().string());
  if (extension == ".npy") {
    if (also_allowed == Format::kNpy) return Format::kNpy;
    throw Failure("--output: only embed writes .npy; use .csv, .jsonl or .parquet");
  }
  if (extension == ".csv") return Format::kCsv;
  if (extension == ".jsonl") return Format::kJsonl;
  if (extension == ".parquet") return Format::kParquet;
  throw Failure("--output {}: end the name in .npy, .csv, .jsonl or .parquet, or pass --format",
                Quoted(path));
}

Destination::Destination(std::string path) : path_(std::move(path)) {
  if (path_.empty()) return;
  // A link, a pipe or a device is written through, since a rename would replace it.
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(path_, missing);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    partial_path_ = fmt::format("{}.{}.partial", path_, getpid());
  }
  file_ = std::fopen((partial_path_.empty() ? path_ : partial_path_).c_str(), "wb");
  if (file_ == nullptr) Fail();
}

Destination::~Destination() {
  if (file_ != stdout) std::fclose(file_);
  if (!partial_path_.empty()) std::remove(partial_path_.c_str());
}

void Destination::Write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) Fail();
}

void Destination::OverwriteStart(std::string_view bytes) {
  if (std::fseek(file_, 0, SEEK_SET) != 0) Fail();
  Write(bytes);
}

void Destination::Commit() {
  if (std::fflush(file_) != 0) Fail();
  if (partial_path_.empty()) return;
  if (fsync(fileno(file_)) != 0 || std::rename(partial_path_.c_str(), path_.c_str()) != 0) Fail();
}

void Destination::Fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw Failure("cannot write {}: {}", path_.empty() ? "the output" : Printable(path_), reason);
}

}  // namespace lowdim::cli
