#include "server/encoders/tokenizer.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace lowdim::server {
namespace {

void ReadSpecialTokens(const nlohmann::json& processor, Tokenizer& tokenizer) {
  const std::string type = processor.at("type");
  if (type == "BertProcessing" || type == "RobertaProcessing") {
    tokenizer.opening = {processor.at("cls").at(1).get<int64_t>()};
    tokenizer.closing = {processor.at("sep").at(1).get<int64_t>()};
    return;
  }
  if (type != "TemplateProcessing")
    throw std::runtime_error("tokenizer.json has the post-processor " + type +
                             ", which is unknown");
  TokenIds* side = &tokenizer.opening;
  for (const nlohmann::json& part : processor.at("single")) {
    if (part.contains("Sequence")) {
      side = &tokenizer.closing;
      continue;
    }
    const std::string name = part.at("SpecialToken").at("id");
    for (const int64_t id : processor.at("special_tokens").at(name).at("ids")) side->push_back(id);
  }
}

}  // namespace

std::unique_ptr<Tokenizer> Tokenizer::From(const nlohmann::json& file) {
  // Early files do not name the type.
  const nlohmann::json& model = file.at("model");
  const std::string type = model.value("type", model.contains("merges")   ? "BPE"
                                               : model.contains("unk_id") ? "Unigram"
                                                                          : "WordPiece");
  if (type != "WordPiece" && type != "Unigram")
    throw std::runtime_error("its tokenizer is " + type + ", and must be WordPiece or Unigram");
  std::unique_ptr<Tokenizer> tokenizer =
      type == "Unigram" ? MakeUnigram(file) : MakeWordPiece(file);
  ReadSpecialTokens(file.at("post_processor"), *tokenizer);
  return tokenizer;
}

}  // namespace lowdim::server
