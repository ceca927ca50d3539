// A unigram tokenizer (Kudo, 2018): a text is normalised by a table and cut at spaces, and each
// word is then spelt with the pieces whose log-probabilities have the greatest sum.
//
// Debian's SentencePiece library cannot serve. It exports its own copy of Protocol Buffers, which
// clashes with the one that gRPC uses.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "server/encoders/tokenizer.h"

namespace lowdim::server {
namespace {

size_t LengthOfFirstCharacter(std::string_view text) {
  return std::min<size_t>(text.size(), 1 + U8_COUNT_TRAIL_BYTES(text[0]));
}

// SentencePiece's table of replacements. It is the size in bytes of a double-array trie, then the
// trie, and then the replacements that its leaves point at, each ended by a zero.
class CharacterMap {
 public:
  CharacterMap() = default;
  explicit CharacterMap(const std::string& base64) {
    std::string bytes;
    uint32_t size = 0;
    if (absl::Base64Unescape(base64, &bytes))
      bytes.copy(reinterpret_cast<char*>(&size), sizeof(size));
    if (size == 0 || size % sizeof(uint32_t) != 0 || sizeof(size) + size > bytes.size())
      throw std::runtime_error("its tokenizer's table of characters is damaged");
    units_.resize(size / sizeof(uint32_t));
    std::memcpy(units_.data(), &bytes[sizeof(size)], size);
    replacements_ = bytes.substr(sizeof(size) + size);
  }

  std::string Apply(std::string_view text) const {
    std::string normal;
    while (!text.empty()) text.remove_prefix(AppendNext(text, normal));
    return normal;
  }

 private:
  // Replaces the longest start of the text that the table has, and returns its length.
  size_t AppendNext(std::string_view text, std::string& normal) const {
    constexpr uint32_t kIsValue = 1U << 31;
    const auto unit_at = [&](size_t place) {
      return place < units_.size() ? units_[place] : kIsValue;
    };
    const auto offset_of = [](uint32_t unit) { return (unit >> 10) << ((unit & 0x200) >> 6); };
    size_t length = LengthOfFirstCharacter(text);
    std::string_view replacement = text.substr(0, length);
    size_t node = offset_of(unit_at(0));
    for (size_t i = 0; i < text.size() && text[i] != '\0'; ++i) {
      const auto byte = static_cast<unsigned char>(text[i]);
      const uint32_t unit = unit_at(node ^= byte);
      if ((unit & (kIsValue | 0xFF)) != byte) break;
      node ^= offset_of(unit);
      if ((unit & 0x100) == 0) continue;  // No key ends here.
      length = i + 1;
      replacement =
          &replacements_[std::min<size_t>(unit_at(node) & ~kIsValue, replacements_.size())];
    }
    normal += replacement;
    return length;
  }

  std::vector<uint32_t> units_;
  std::string replacements_;
};

class Unigram final : public Tokenizer {
 public:
  explicit Unigram(const nlohmann::json& file) : unknown_(file.at("model").at("unk_id")) {
    constexpr double kPenaltyOfUnknown = 10;
    ReadNormalizer(file.at("normalizer"));
    int64_t id = 0;
    for (const nlohmann::json& entry : file.at("model").at("vocab")) {
      const std::string& text = entry.at(0).get_ref<const std::string&>();
      const double score = entry.at(1);
      pieces_[text] = {id++, score};
      longest_ = std::max(longest_, text.size());
      unknown_score_ = std::min(unknown_score_, score - kPenaltyOfUnknown);
    }
    for (const nlohmann::json& token : file.at("added_tokens")) {
      if (token.at("special")) pieces_.erase(token.at("content").get<std::string>());
    }
  }

  TokenIds Split(std::string_view text) const override {
    TokenIds tokens;
    const std::string normal = map_.Apply(text);
    for (const absl::string_view word :
         absl::StrSplit(normal, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
      AddPieces("\u2581" + std::string(word), tokens);  // This sign stands for the space before it.
    }
    return tokens;
  }

 private:
  struct Piece {
    int64_t id = 0;
    double score = -INFINITY;
  };

  // Cutting at spaces makes up for the steps that only tidy them.
  void ReadNormalizer(const nlohmann::json& normalizer) {
    for (const nlohmann::json& step :
         normalizer.value("normalizers", nlohmann::json::array({normalizer}))) {
      const std::string type = step.at("type");
      const bool tidies_spaces =
          type == "Strip" ||
          (type == "Replace" && step.at("pattern").value("Regex", "") == " {2,}");
      if (type == "Precompiled") {
        map_ = CharacterMap(step.at("precompiled_charsmap"));
      } else if (!tidies_spaces) {
        throw std::runtime_error("its tokenizer has the normalizer " + type + ", which is unknown");
      }
    }
  }

  // Viterbi's search. A run of characters that no piece has is one unknown token.
  void AddPieces(std::string_view word, TokenIds& tokens) const {
    struct Path {
      Piece last;  // Its score is that of the whole path.
      size_t start = 0;
    };
    std::vector<Path> best(word.size() + 1);
    best[0].last.score = 0;
    for (size_t start = 0; start < word.size();
         start += LengthOfFirstCharacter(word.substr(start))) {
      const size_t first_end = start + LengthOfFirstCharacter(word.substr(start));
      for (size_t end = first_end;
           end == first_end || end <= std::min(word.size(), start + longest_); ++end) {
        const auto known = pieces_.find(absl::string_view(&word[start], end - start));
        if (known == pieces_.end() && end > first_end) continue;
        Piece piece = known == pieces_.end() ? Piece{unknown_, unknown_score_} : known->second;
        piece.score += best[start].last.score;
        if (piece.score > best[end].last.score) best[end] = {piece, start};
      }
    }
    const size_t before = tokens.size();
    for (size_t end = word.size(); end > 0; end = best[end].start) {
      const int64_t id = best[end].last.id;
      if (id != unknown_ || tokens.size() == before || tokens.back() != id) tokens.push_back(id);
    }
    std::reverse(tokens.begin() + before, tokens.end());
  }

  CharacterMap map_;
  absl::flat_hash_map<std::string, Piece> pieces_;
  size_t longest_ = 0;
  int64_t unknown_;
  double unknown_score_ = 0;
};

}  // namespace

std::unique_ptr<Tokenizer> MakeUnigram(const nlohmann::json& file) {
  return std::make_unique<Unigram>(file);
}

}  // namespace lowdim::server
