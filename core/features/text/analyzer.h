#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "core/features/text/term_counts.h"
#include "core/features/text/text_options.h"

namespace lowdim {

using TermNames = std::unordered_map<TermId, std::string>;

TermId IdOfTerm(std::string_view term);

// Step 1 below. `text` is UTF-8.
std::string FoldText(std::string_view text);

// From a text to its terms:
//
//   1. Fold letter case and compatibility forms (Unicode's NFKC_Casefold), and straighten
//      apostrophes.
//   2. Break into words by Unicode's rules, and by ICU's dictionaries in scripts without spaces.
//   3. Drop words with no letter, and stop words.
//   4. Stem.
//
// Immutable, and so thread-safe.
class Analyzer {
 public:
  explicit Analyzer(const TextOptions& resolved);

  // `text` is UTF-8. If `names` is given, the spelling of each term is added to it.
  TermCounts Count(std::string_view text, TermNames* names = nullptr) const;

 private:
  std::string stemmer_;  // Empty if there is none.
  bool has_dotless_i_;
  std::unordered_set<std::string> stop_words_;
};

}  // namespace lowdim
