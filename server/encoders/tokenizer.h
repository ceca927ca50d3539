#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

namespace lowdim::server {

using TokenIds = std::vector<int64_t>;

// Turns a text into an encoder's tokens, as its tokenizer.json says. The spelling of a special
// token, such as [SEP], is only text. It is immutable, and so thread-safe.
class Tokenizer {
 public:
  // Throws if the file describes another tokenizer than those below.
  static std::unique_ptr<Tokenizer> From(const nlohmann::json& file);

  virtual ~Tokenizer() = default;
  virtual TokenIds Split(std::string_view text) const = 0;

  // These special tokens go around each sequence.
  TokenIds opening;
  TokenIds closing;
};

// That of BERT and MPNet.
std::unique_ptr<Tokenizer> MakeWordPiece(const nlohmann::json& file);
// SentencePiece's, as in XLM-RoBERTa and the multilingual encoders that derive from it.
std::unique_ptr<Tokenizer> MakeUnigram(const nlohmann::json& file);

}  // namespace lowdim::server
