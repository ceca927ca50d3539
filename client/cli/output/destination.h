#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

namespace lowdim::cli {

enum class Format : uint8_t { kTable, kCsv, kJsonl, kNpy, kParquet };

// Returns the format that was asked for, or else the one that the file's extension names. That may
// be .npy only if it is `also_allowed`.
Format ChooseFormat(std::optional<Format> asked, const std::string& path,
                    std::optional<Format> also_allowed = std::nullopt);

// Writes to standard output or to a file. A file appears only at Commit, so a command that fails
// leaves any earlier one as it was.
class Destination {
 public:
  // An empty path is standard output.
  explicit Destination(std::string path = "");
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  void Write(std::string_view bytes);
  // Rewrites a header whose content is known only at the end. This works only on files.
  void OverwriteStart(std::string_view bytes);
  void Commit();

 private:
  [[noreturn]] void Fail() const;

  std::string path_;
  std::string partial_path_;
  FILE* file_ = stdout;
};

}  // namespace lowdim::cli
