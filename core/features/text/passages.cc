#include "core/features/text/passages.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace lowdim {
namespace {

// The kinds of place to cut at, from the worst to the best.
enum class Boundary : uint8_t {
  kNone,
  kCharacter,
  kWord,
  kLine,
  kFullStop,  // A small letter follows, so the stop may end an abbreviation.
  kSentence,
  kParagraph,
};

Boundary BoundaryAt(std::string_view text, size_t at) {
  constexpr size_t kMostSpaces = 16;
  const auto next = static_cast<unsigned char>(text[at]);
  if ((next & 0xC0) == 0x80) return Boundary::kNone;
  if (absl::ascii_isspace(next)) return Boundary::kCharacter;
  size_t end = at;
  size_t newlines = 0;
  for (; end > 0 && at - end < kMostSpaces && absl::ascii_isspace(text[end - 1]); --end)
    newlines += text[end - 1] == '\n' ? 1 : 0;
  if (newlines > 1) return Boundary::kParagraph;
  std::string_view before = text.substr(0, end);
  for (const std::string_view stop : {"。", "！", "？", "।"}) {
    if (before.ends_with(stop)) return Boundary::kSentence;
  }
  if (end == at) return Boundary::kCharacter;
  if (before.ends_with('"') || before.ends_with(')')) before.remove_suffix(1);
  if (before.ends_with('.') || before.ends_with('!') || before.ends_with('?'))
    return absl::ascii_islower(next) ? Boundary::kFullStop : Boundary::kSentence;
  return newlines > 0 ? Boundary::kLine : Boundary::kWord;
}

// Returns the best place from `first` to `last`, and of equally good ones the nearest to `goal`.
size_t BestCut(std::string_view text, size_t first, size_t last, size_t goal) {
  std::pair best(Boundary::kNone, int64_t{0});
  size_t cut = last;
  for (size_t at = first; at <= last; ++at) {
    const std::pair merit(BoundaryAt(text, at), -std::abs(static_cast<int64_t>(at - goal)));
    if (merit <= best) continue;
    best = merit;
    cut = at;
  }
  return cut;
}

}  // namespace

std::vector<std::string_view> SplitPassages(std::string_view text, size_t most_bytes) {
  most_bytes = std::max(most_bytes, kLeastPassageBytes);
  std::vector<std::string_view> passages;
  while (text.size() > most_bytes) {
    const size_t goal = text.size() / ((text.size() + most_bytes - 1) / most_bytes);
    size_t cut = BestCut(text, goal / 2, most_bytes, goal);
    passages.push_back(text.substr(0, cut));
    if (BoundaryAt(text, cut) < Boundary::kFullStop) {
      const size_t overlap = std::min(cut / 2, most_bytes / 5);
      cut = BestCut(text, cut - overlap, cut - overlap / 2, cut - overlap);
    }
    text.remove_prefix(cut);
  }
  passages.push_back(text);
  return passages;
}

}  // namespace lowdim
