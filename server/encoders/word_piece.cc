// WordPiece (Devlin and others, 2019): a text is cut at spaces and around punctuation, and each
// word is then spelt with the longest pieces of the vocabulary, from left to right.
#include <absl/container/flat_hash_map.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "server/encoders/tokenizer.h"

namespace lowdim::server {
namespace {

bool IsIn(UChar32 one, uint32_t categories) { return (U_GET_GC_MASK(one) & categories) != 0; }

bool IsDropped(UChar32 one) {
  return one == 0xFFFD || (IsIn(one, U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK) && one != '\t' &&
                           one != '\n' && one != '\r');
}

bool IsIdeograph(UChar32 one) {
  const auto within = [&](UChar32 first, UChar32 last) { return one >= first && one <= last; };
  return within(0x4E00, 0x9FFF) || within(0x3400, 0x4DBF) || within(0xF900, 0xFAFF) ||
         within(0x20000, 0x2A6DF) || within(0x2A700, 0x2B81F) || within(0x2B920, 0x2CEAF) ||
         within(0x2F800, 0x2FA1F);
}

bool IsPunctuation(UChar32 one) {
  return one < 0x80 ? std::ispunct(one) != 0 : IsIn(one, U_GC_P_MASK);
}

class WordPiece final : public Tokenizer {
 public:
  explicit WordPiece(const nlohmann::json& file) {
    const nlohmann::json& model = file.at("model");
    const nlohmann::json& normalizer = file.at("normalizer");
    if (normalizer.at("type") != "BertNormalizer" ||
        file.at("pre_tokenizer").at("type") != "BertPreTokenizer") {
      throw std::runtime_error("its WordPiece tokenizer does not prepare texts as BERT's does");
    }
    cleans_ = normalizer.at("clean_text");
    parts_ideographs_ = normalizer.at("handle_chinese_chars");
    lowers_ = normalizer.at("lowercase");
    const nlohmann::json& strips = normalizer.at("strip_accents");
    strips_accents_ = strips.is_null() ? lowers_ : strips.get<bool>();
    prefix_ = model.at("continuing_subword_prefix");
    longest_word_ = model.at("max_input_chars_per_word");
    for (const auto& [piece, id] : model.at("vocab").items()) id_of_[piece] = id;
    unknown_ = model.at("vocab").at(model.at("unk_token").get<std::string>());
  }

  TokenIds Split(std::string_view text) const override {
    TokenIds tokens;
    icu::UnicodeString word;
    const auto end_word = [&] {
      if (word.length() > 0) AddPieces(word, tokens);
      word.remove();
    };
    const icu::UnicodeString normal = Normalized(text);
    for (int32_t at = 0; at < normal.length(); at = normal.moveIndex32(at, 1)) {
      const UChar32 one = normal.char32At(at);
      const bool is_space = u_isUWhiteSpace(one) != 0;
      const bool stands_alone = IsPunctuation(one) || (parts_ideographs_ && IsIdeograph(one));
      if (is_space || stands_alone) end_word();
      if (!is_space) word.append(one);
      if (stands_alone) end_word();
    }
    end_word();
    return tokens;
  }

 private:
  // Each character is treated alone, as in the reference. So a final sigma stays a plain one.
  icu::UnicodeString Normalized(std::string_view text) const {
    UErrorCode code = U_ZERO_ERROR;
    const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(code);
    if (decomposer == nullptr) throw std::bad_alloc();
    const icu::UnicodeString given = icu::UnicodeString::fromUTF8(text);
    icu::UnicodeString normal;
    for (int32_t at = 0; at < given.length(); at = given.moveIndex32(at, 1)) {
      const UChar32 one = given.char32At(at);
      if (cleans_ && IsDropped(one)) continue;
      icu::UnicodeString parts;
      if (!strips_accents_ || decomposer->getDecomposition(one, parts) == 0) parts.setTo(one);
      for (int32_t i = 0; i < parts.length(); i = parts.moveIndex32(i, 1)) {
        const UChar32 part = parts.char32At(i);
        if (strips_accents_ && IsIn(part, U_GC_MN_MASK)) continue;
        normal.append(lowers_ ? u_tolower(part) : part);
      }
    }
    return normal;
  }

  // A word that cannot be spelt in full is one unknown token.
  void AddPieces(const icu::UnicodeString& word, TokenIds& tokens) const {
    const size_t before = tokens.size();
    std::string utf8;
    std::string_view rest = word.toUTF8String(utf8);
    std::string piece;
    while (!rest.empty() && word.countChar32() <= longest_word_) {
      const size_t marked = tokens.size() == before ? 0 : prefix_.size();
      piece.assign(prefix_, 0, marked).append(rest);
      while (piece.size() > marked && !id_of_.contains(piece)) piece.pop_back();
      if (piece.size() == marked) break;
      tokens.push_back(id_of_.at(piece));
      rest.remove_prefix(piece.size() - marked);
    }
    if (rest.empty()) return;
    tokens.resize(before);
    tokens.push_back(unknown_);
  }

  bool cleans_;
  bool parts_ideographs_;
  bool lowers_;
  bool strips_accents_;
  std::string prefix_;  // It marks a piece that continues a word.
  int32_t longest_word_;
  int64_t unknown_;
  absl::flat_hash_map<std::string, int64_t> id_of_;
};

}  // namespace

std::unique_ptr<Tokenizer> MakeWordPiece(const nlohmann::json& file) {
  return std::make_unique<WordPiece>(file);
}

}  // namespace lowdim::server
