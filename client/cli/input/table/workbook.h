// The parts of an .xlsx file that its sheets refer to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/input/zip_archive.h"

namespace lowdim::cli {

inline constexpr const char* kWorkbookEntry = "xl/workbook.xml";

struct Workbook {
  enum class Style : uint8_t { kPlain, kDate, kClock };

  struct Sheet {
    std::string name;
    std::string entry;
    bool is_hidden;
  };

  explicit Workbook(const ZipArchive& archive);

  // A date is stored as a number of days, and only its cell's style tells it from other numbers.
  // Returns it as ISO 8601 spells it.
  std::string DateOf(double days) const;

  std::vector<Sheet> sheets;
  std::vector<std::string> strings;
  std::vector<Style> styles;
  bool counts_from_1904 = false;
};

// Gathers the text of a string, which may be cut into runs and have a guide to its sound.
class RichText {
 public:
  void OnStart(std::string_view name) { is_phonetic_ = is_phonetic_ || name == "rPh"; }
  void OnEnd(std::string_view name, const std::string& text);
  std::string Take();

 private:
  std::string text_;
  bool is_phonetic_ = false;
};

}  // namespace lowdim::cli
