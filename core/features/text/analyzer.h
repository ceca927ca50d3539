#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "core/features/text/term_counts.h"
#include "core/features/text/text_options.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

using TermNames = std::unordered_map<TermId, std::string>;

TermId IdOfTerm(std::string_view term);

// Folds UTF-8 text as in step 1 of the Analyzer below.
std::string FoldText(std::string_view text);

// Turns a text into its terms:
//
//   1. Fold letter case and compatibility forms (Unicode's NFKC_Casefold), and straighten
//      apostrophes.
//   2. Break into words by Unicode's rules, and by ICU's dictionaries in scripts without spaces.
//   3. Cut off an elided word, and drop punctuation and stop words.
//   4. Stem all but function words.
//   5. Add the other forms of a word (word_forms.h), and each emoji.
//
// It is immutable, and so thread-safe.
class Analyzer {
 public:
  explicit Analyzer(const v1::TextOptions& resolved);
  static StatusOr<Analyzer> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;

  // Returns the terms of the function words, such as "the", in ascending order.
  std::vector<TermId> FunctionTerms() const;

  // Counts the terms of a UTF-8 text. If `names` is given, the spelling of each term is added to
  // it, except those of function words.
  TermCounts Count(std::string_view text, TermNames* names = nullptr) const;

  // Returns the words of a text that have one of these terms, which must be in ascending order.
  std::vector<std::string_view> FindWords(std::string_view text,
                                          std::span<const TermId> wanted) const;

 private:
  // A model stores these, so that its terms stay the same when a release changes the defaults.
  struct Rules {
    std::string language;
    bool stem = false;
    std::vector<std::string> stop_words;
    bool numbers = false;     // If this is true, a word with digits and no letter is a term.
    bool word_forms = false;  // Models of format 1 were fitted without elision and step 5.
    std::vector<std::string> function_words;
  };

  explicit Analyzer(Rules rules);

  void AddWord(std::u16string_view word, std::vector<TermId>& terms, TermNames* names) const;
  // Adds a compound's parts, a number's bare digits, and a name such as "C++" that ends in `after`.
  void AddSpelledApart(std::u16string_view word, std::u16string_view after,
                       std::vector<TermId>& terms, TermNames* names) const;
  // Adds the word's term unless it is a stop word. Returns whether it was a content word, that is,
  // neither a stop word nor a function word.
  bool AddTerm(std::u16string_view word, std::vector<TermId>& terms, TermNames* names) const;

  Rules rules_;
  bool has_dotless_i_;
  std::unordered_set<std::string> stop_words_;
  std::unordered_map<std::string, TermId> function_terms_;
};

}  // namespace lowdim
