#include "core/base/status.h"

#include <absl/strings/escaping.h>

#include <algorithm>

namespace lowdim {

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxBytes = 100;
  size_t kept = std::min(text.size(), kMaxBytes);
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (kept > 0 && kept < text.size() && continues_character(text[kept])) --kept;
  return fmt::format("\"{}{}\"", absl::Utf8SafeCEscape({text.data(), kept}),
                     kept < text.size() ? "..." : "");
}

}  // namespace lowdim
