#include "core/features/text/analyzer.h"

#include <libstemmer.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <xxhash.h>

#include <algorithm>
#include <memory>
#include <new>
#include <stdexcept>

namespace lowdim {
namespace {

// ICU fails only for lack of memory or of its own data, never because of a text.
void Check(UErrorCode code) {
  if (U_FAILURE(code) != 0) throw std::runtime_error(std::string("ICU: ") + u_errorName(code));
}

icu::UnicodeString Folded(std::string_view utf8, bool has_dotless_i) {
  icu::UnicodeString text = icu::UnicodeString::fromUTF8(utf8);
  if (has_dotless_i) text.toLower("tr");  // There I is the capital of ı, and İ of i.
  UErrorCode code = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(code);
  const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(code);
  Check(code);
  // Folding alone can tell two normal forms apart, by the order of their marks.
  text = folder->normalize(decomposer->normalize(text, code), code);
  Check(code);
  for (int32_t at = 0; at < text.length(); ++at) {
    if (text[at] == u'\u2019') text.setCharAt(at, u'\'');
  }
  return text;
}

// A word breaker and a stemmer hold state and are slow to make, so each thread keeps its own.
icu::BreakIterator& WordBreaker() {
  thread_local const std::unique_ptr<icu::BreakIterator> breaker = [] {
    UErrorCode code = U_ZERO_ERROR;
    std::unique_ptr<icu::BreakIterator> made(
        icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), code));
    Check(code);
    return made;
  }();
  return *breaker;
}

class Stemmer {
 public:
  static Stemmer& For(const std::string& language) {
    thread_local std::unordered_map<std::string, Stemmer> stemmers;
    return stemmers.try_emplace(language, language).first->second;
  }

  explicit Stemmer(const std::string& language)
      : stemmer_(sb_stemmer_new(language.c_str(), "UTF_8"), sb_stemmer_delete) {
    if (stemmer_ == nullptr) throw std::bad_alloc();
  }

  // Valid until the next call.
  std::string_view Stem(std::string_view word) {
    // Some stemmers take time quadratic in the length, and nothing this long is a word.
    constexpr size_t kLongestWord = 256;
    if (word.size() > kLongestWord) return word;
    const sb_symbol* stem = sb_stemmer_stem(
        stemmer_.get(), reinterpret_cast<const sb_symbol*>(word.data()), std::ssize(word));
    if (stem == nullptr) throw std::bad_alloc();
    return {reinterpret_cast<const char*>(stem),
            static_cast<size_t>(sb_stemmer_length(stemmer_.get()))};
  }

 private:
  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer_;
};

bool HasLetter(const icu::UnicodeString& text, int32_t begin, int32_t end) {
  for (int32_t at = begin; at < end; ++at) {
    if (u_isalpha(text.char32At(at)) != 0) return true;
  }
  return false;
}

TermCounts Tallied(std::vector<TermId> terms) {
  std::ranges::sort(terms);
  TermCounts counts;
  for (const TermId term : terms) {
    if (counts.empty() || counts.back().term != term) counts.push_back({term, 0});
    ++counts.back().count;
  }
  counts.shrink_to_fit();
  return counts;
}

}  // namespace

TermId IdOfTerm(std::string_view term) { return XXH3_64bits(term.data(), term.size()); }

std::string FoldText(std::string_view text) {
  std::string folded;
  Folded(text, false).toUTF8String(folded);
  return folded;
}

Analyzer::Analyzer(const TextOptions& resolved)
    : stemmer_(resolved.stem == true ? resolved.language : ""),
      has_dotless_i_(resolved.language == "turkish") {
  for (const std::string& word : resolved.stop_words.value_or(std::vector<std::string>())) {
    std::string folded;
    stop_words_.insert(Folded(word, has_dotless_i_).toUTF8String(folded));
  }
}

TermCounts Analyzer::Count(std::string_view text, TermNames* names) const {
  const icu::UnicodeString folded = Folded(text, has_dotless_i_);
  Stemmer* stemmer = stemmer_.empty() ? nullptr : &Stemmer::For(stemmer_);
  icu::BreakIterator& breaker = WordBreaker();
  breaker.setText(folded);
  std::vector<TermId> terms;
  std::string word;
  for (int32_t begin = 0, end = breaker.next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaker.next()) {
    if (!HasLetter(folded, begin, end)) continue;
    word.clear();
    folded.tempSubStringBetween(begin, end).toUTF8String(word);
    if (stop_words_.contains(word)) continue;
    const std::string_view term = stemmer == nullptr ? word : stemmer->Stem(word);
    terms.push_back(IdOfTerm(term));
    if (names != nullptr) names->try_emplace(terms.back(), term);
  }
  return Tallied(std::move(terms));
}

}  // namespace lowdim
