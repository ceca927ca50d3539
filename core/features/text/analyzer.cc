#include "core/features/text/analyzer.h"

#include <libstemmer.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>
#include <xxhash.h>

#include <algorithm>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#include "core/features/text/word_forms.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "lowdim/v1/spec.pb.h"

namespace lowdim {
namespace {

// ICU fails only for lack of memory or of its own data, never because of a text.
void Check(UErrorCode code) {
  if (U_FAILURE(code) != 0) throw std::runtime_error(std::string("ICU: ") + u_errorName(code));
}

// Normalising sorts each run of combining marks, in time quadratic in its length. Unicode's
// stream-safe form allows 30 in a row, which no language reaches, so this drops those past 64.
icu::UnicodeString WithShortRuns(icu::UnicodeString text, const icu::Normalizer2& normalizer) {
  constexpr int32_t kLongestRun = 64;
  constexpr char16_t kFirstJoiner = 0xAD;
  const std::u16string_view units(text.getBuffer(), text.length());
  if (std::ranges::count_if(units, [](char16_t one) { return one >= kFirstJoiner; }) <= kLongestRun)
    return text;
  icu::UnicodeString kept;
  for (int32_t at = 0, run = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 one = text.char32At(at);
    run = normalizer.hasBoundaryBefore(one) != 0 ? 0 : run + 1;
    // A long run may be of Hangul letters, which compose and are never sorted.
    const bool is_letter = u_getIntPropertyValue(one, UCHAR_HANGUL_SYLLABLE_TYPE) != 0;
    if (run <= kLongestRun || is_letter) kept.append(one);
  }
  return kept;
}

icu::UnicodeString Folded(std::string_view utf8, bool has_dotless_i) {
  UErrorCode code = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(code);
  const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(code);
  Check(code);
  icu::UnicodeString text = WithShortRuns(icu::UnicodeString::fromUTF8(utf8), *folder);
  if (has_dotless_i) text.toLower("tr");  // In Turkish, I is the capital of ı, and İ of i.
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

  // The result is valid until the next call.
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

bool IsEmoji(UChar32 one) {
  constexpr UChar32 kFirstPicture = 0x2300;  // Before it are signs such as that of copyright.
  return one >= kFirstPicture && u_hasBinaryProperty(one, UCHAR_EXTENDED_PICTOGRAPHIC) != 0;
}

bool IsWord(std::u16string_view word, bool numbers_count) {
  const icu::UnicodeString text(0, word.data(), static_cast<int32_t>(word.size()));
  for (int32_t at = 0; at < text.length(); ++at) {
    const UChar32 one = text.char32At(at);
    if (u_isalpha(one) != 0 || (numbers_count && u_isdigit(one) != 0)) return true;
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

Analyzer::Analyzer(Rules rules)
    : rules_(std::move(rules)), has_dotless_i_(rules_.language == "turkish") {
  for (const std::string& word : rules_.stop_words) {
    std::string folded;
    stop_words_.insert(Folded(word, has_dotless_i_).toUTF8String(folded));
  }
  // No stem has a space, so "evening" does not become the function word "even".
  for (const std::string& word : rules_.function_words)
    function_terms_[word] = IdOfTerm(" " + word);
}

Analyzer::Analyzer(const v1::TextOptions& resolved)
    : Analyzer(Rules{.language = resolved.language(),
                     .stem = resolved.stem(),
                     .stop_words = {resolved.stop_words().values().begin(),
                                    resolved.stop_words().values().end()},
                     .numbers = resolved.numbers(),
                     .word_forms = true,
                     .function_words = FunctionWords(resolved)}) {}

StatusOr<Analyzer> Analyzer::Load(SectionReader& reader) {
  Rules rules;
  LOWDIM_ASSIGN_OR_RETURN(rules.language, reader.ReadString("text.language"));
  LOWDIM_ASSIGN_OR_RETURN(rules.stem, reader.ReadEnum("text.stem", true));
  v1::TextOptions options;
  options.set_language(rules.language);
  options.set_stem(rules.stem);
  if (!Validate(options).ok()) return reader.Damaged("names a language that is not known");
  rules.language = Resolve(options).language();
  LOWDIM_ASSIGN_OR_RETURN(rules.stop_words, reader.ReadStrings("text.stop_words"));
  if (reader.version() >= 2) {
    LOWDIM_ASSIGN_OR_RETURN(rules.numbers, reader.ReadEnum("text.numbers", true));
    LOWDIM_ASSIGN_OR_RETURN(rules.word_forms, reader.ReadEnum("text.word_forms", true));
    LOWDIM_ASSIGN_OR_RETURN(rules.function_words, reader.ReadStrings("text.function_words"));
  }
  return Analyzer(std::move(rules));
}

void Analyzer::Save(SectionWriter& writer) const {
  writer.WriteString("text.language", rules_.language);
  writer.WriteEnum("text.stem", rules_.stem);
  writer.WriteStrings("text.stop_words", rules_.stop_words);
  writer.WriteEnum("text.numbers", rules_.numbers);
  writer.WriteEnum("text.word_forms", rules_.word_forms);
  writer.WriteStrings("text.function_words", rules_.function_words);
}

std::vector<TermId> Analyzer::FunctionTerms() const {
  std::vector<TermId> terms;
  terms.reserve(function_terms_.size());
  for (const auto& [word, term] : function_terms_) terms.push_back(term);
  std::ranges::sort(terms);
  return terms;
}

TermCounts Analyzer::Count(std::string_view text, TermNames* names) const {
  const icu::UnicodeString folded = Folded(text, has_dotless_i_);
  icu::BreakIterator& breaker = WordBreaker();
  breaker.setText(folded);
  std::vector<TermId> terms;
  for (int32_t begin = 0, end = breaker.next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaker.next()) {
    const std::u16string_view rest(folded.getBuffer() + begin, folded.length() - begin);
    const std::u16string_view word = rest.substr(0, end - begin);
    if (IsWord(word, rules_.numbers)) {
      AddWord(word, terms, names);
      if (rules_.word_forms) AddSpelledApart(word, rest.substr(word.size()), terms, names);
    } else if (const UChar32 first = folded.char32At(begin); rules_.word_forms && IsEmoji(first)) {
      // Only the first code point counts, so skin tone is ignored.
      AddTerm(word.substr(0, U16_LENGTH(first)), terms, names);
    } else if (rules_.word_forms && u_hasBinaryProperty(first, UCHAR_REGIONAL_INDICATOR) != 0) {
      AddTerm(word, terms, names);  // A flag is a pair of these.
    }
  }
  return Tallied(std::move(terms));
}

std::vector<std::string_view> Analyzer::FindWords(std::string_view text,
                                                  std::span<const TermId> wanted) const {
  UErrorCode code = U_ZERO_ERROR;
  const icu::LocalUTextPointer utf8(utext_openUTF8(nullptr, text.data(), std::ssize(text), &code));
  icu::BreakIterator& breaker = WordBreaker();
  breaker.setText(utf8.getAlias(), code);
  Check(code);
  // Count uses the same breaker, so all the words are listed first.
  std::vector<std::string_view> words;
  for (int32_t begin = 0, end = breaker.next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaker.next()) {
    if (text[begin] != ' ') words.push_back(text.substr(begin, end - begin));
  }
  std::erase_if(words, [&](std::string_view word) {
    return std::ranges::none_of(Count(word), [&](const TermCount& one) {
      return std::ranges::binary_search(wanted, one.term);
    });
  });
  return words;
}

void Analyzer::AddSpelledApart(std::u16string_view word, std::u16string_view after,
                               std::vector<TermId>& terms, TermNames* names) const {
  for (const std::u16string_view part : CompoundParts(word)) {
    if (IsWord(part, rules_.numbers)) AddWord(part, terms, names);
  }
  if (const std::u16string digits = WithoutThousandsMarks(word); !digits.empty())
    AddTerm(digits, terms, names);
  for (const std::u16string_view sign : {u"++", u"#"}) {
    if (word.size() == 1 && after.starts_with(sign))
      AddTerm(std::u16string(word).append(sign), terms, names);
  }
}

void Analyzer::AddWord(std::u16string_view word, std::vector<TermId>& terms,
                       TermNames* names) const {
  const size_t elided = rules_.word_forms ? ElidedPrefix(word) : 0;
  if (elided > 0) AddTerm(word.substr(0, elided - 1), terms, names);
  word.remove_prefix(elided);
  const bool is_ascii = std::ranges::all_of(word, [](char16_t unit) { return unit < 0x80; });
  if (!AddTerm(word, terms, names) || is_ascii || !rules_.word_forms) return;

  const TermId as_spelled = terms.back();
  const std::u16string bare = WithoutAccents(word);
  std::vector<std::u16string_view> forms = HangulPieces(word);
  if (!bare.empty() && bare != word) forms.emplace_back(bare);
  for (const std::u16string_view form : forms) {
    if (AddTerm(form, terms, names) && terms.back() == as_spelled) terms.pop_back();
  }
}

bool Analyzer::AddTerm(std::u16string_view word, std::vector<TermId>& terms,
                       TermNames* names) const {
  std::string utf8;
  icu::UnicodeString(0, word.data(), static_cast<int32_t>(word.size())).toUTF8String(utf8);
  if (stop_words_.contains(utf8)) return false;
  if (const auto function = function_terms_.find(utf8); function != function_terms_.end()) {
    terms.push_back(function->second);
    return false;
  }
  const std::string_view term = rules_.stem ? Stemmer::For(rules_.language).Stem(utf8) : utf8;
  terms.push_back(IdOfTerm(term));
  if (names != nullptr) names->try_emplace(terms.back(), term);
  return true;
}

}  // namespace lowdim
