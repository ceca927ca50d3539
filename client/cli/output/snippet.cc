#include "client/cli/output/snippet.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

namespace lowdim::cli {
namespace {

constexpr size_t kShown = 110;
constexpr size_t kShownBefore = 15;

size_t StartOfBestStretch(const v1::Snippet& snippet) {
  size_t best = 0;
  ptrdiff_t most = 0;
  for (const v1::Match& first : snippet.matches()) {
    const ptrdiff_t count = std::ranges::count_if(snippet.matches(), [&](const v1::Match& other) {
      return other.start() >= first.start() && other.end() + kShownBefore <= first.start() + kShown;
    });
    if (count <= most) continue;
    most = count;
    best = first.start();
  }
  return best - std::min(best, kShownBefore);
}

}  // namespace

std::string ExcerptOf(const v1::Snippet& snippet) {
  std::multiset<size_t> starts;
  std::multiset<size_t> ends;
  for (const v1::Match& match : snippet.matches()) {
    starts.insert(match.start());
    ends.insert(match.end());
  }
  const size_t first = StartOfBestStretch(snippet);
  std::string line = first > 0 ? "..." : "";
  size_t seen = 0;  // This many code points have begun.
  for (const char byte : snippet.text()) {
    if ((byte & 0xC0) != 0x80) {
      if (seen > first && ends.contains(seen)) line += ']';
      if (seen == first + kShown) return line + "...";
      if (seen >= first && starts.contains(seen)) line += '[';
      ++seen;
    }
    const bool is_space = absl::ascii_isspace(byte);
    if (seen > first && !(is_space && line.ends_with(' '))) line += is_space ? ' ' : byte;
  }
  return ends.contains(seen) ? line + ']' : line;
}

}  // namespace lowdim::cli
