// Encodes texts as sentence-transformers does, but leaves nothing out. Where that would cut a text
// short, each passage gets a vector, and a passage with more tokens than the model takes gets the
// mean over several windows.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <stdexcept>

#include "core/base/finite.h"
#include "core/features/metric.h"
#include "core/features/text/passages.h"
#include "server/encoders/encoder.h"
#include "server/encoders/tokenizer.h"

namespace lowdim::server {
namespace {

// A network does little for each of its weights with fewer tokens than this, so short sequences
// are run together. Only those of one length are, since padding would change their rounding.
constexpr size_t kTokensPerRun = 256;

// Tokens take far more room than their text, so only so many passages are in work at once.
constexpr size_t kPassagesAtOnce = 4096;

size_t MostTokens(const EncoderFolder& folder) {
  // Sentence encoders are trained on short texts, whatever their positions would allow.
  constexpr size_t kUsual = 256;
  constexpr size_t kLeast = 16;
  constexpr size_t kMost = 512;
  const size_t positions = folder.Read("config.json").value("max_position_embeddings", kUsual);
  const nlohmann::json stated = folder.Read("sentence_bert_config.json")["max_seq_length"];
  return std::clamp(std::min(positions, stated.is_null() ? kUsual : stated.get<size_t>()), kLeast,
                    kMost);
}

// Returns whether the first token's vector stands for the text, and not the mean of all.
bool PoolsByFirstToken(const EncoderFolder& folder) {
  for (const nlohmann::json& module : folder.Read("modules.json")) {
    if (module.value("type", "").ends_with("Dense"))
      throw std::runtime_error("modules.json has a Dense layer, which the ONNX model lacks");
  }
  const nlohmann::json settings = folder.Read("1_Pooling/config.json");
  std::string mode = settings.value("pooling_mode", "");
  for (const auto& [key, value] : settings.items()) {
    constexpr std::string_view kPrefix = "pooling_mode_";
    if (key.starts_with(kPrefix) && value == true) mode += key.substr(kPrefix.size());
  }
  if (mode == "cls" || mode == "cls_token") return true;
  if (mode.empty() || mode == "mean" || mode == "mean_tokens") return false;
  throw std::runtime_error("it pools by " + mode + ", and must by the mean or the first token");
}

class TextEncoder final : public Encoder {
 public:
  TextEncoder(const EncoderFolder& folder, std::unique_ptr<Network> network)
      : network_(std::move(network)),
        most_tokens_(MostTokens(folder)),
        by_first_token_(network_->pools() || PoolsByFirstToken(folder)) {
    if (!folder.Has("tokenizer.json")) throw std::runtime_error("it has no tokenizer.json");
    tokenizer_ = Tokenizer::From(folder.Read("tokenizer.json"));
    const nlohmann::json prompts =
        folder.Read("config_sentence_transformers.json").value("prompts", nlohmann::json::object());
    query_prompt_ = tokenizer_->Split(prompts.value("query", ""));
    const std::string of_documents = prompts.value("document", "");
    document_prompt_ =
        tokenizer_->Split(of_documents.empty() ? prompts.value("passage", "") : of_documents);
    if (2 * std::max(FrameOf(Side::kQuery), FrameOf(Side::kDocument)) > most_tokens_)
      throw std::runtime_error("its prompts leave too little room for a text");
    TryNetwork();
  }

  InputKind kind() const override { return InputKind::kText; }
  size_t size() const override { return size_; }
  // A token is four to five bytes of most languages.
  size_t passage_bytes() const override { return 4 * most_tokens_; }

  StatusOr<std::vector<Encoding>> Encode(std::span<const Input> inputs, Side side,
                                         const MemoryBudget& memory,
                                         const Context& context) const override {
    MemoryTally tally(memory);
    std::vector<Encoding> encodings(inputs.size(), std::vector<float>());
    std::vector<Passage> passages;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::string_view text = inputs[i].bytes();
      if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) continue;
      LOWDIM_RETURN_IF_ERROR(context.CheckStop());
      const std::vector<std::string_view> parts = SplitPassages(text, passage_bytes());
      LOWDIM_RETURN_IF_ERROR(tally.Add(parts.size() * (size_ * sizeof(float) + sizeof(Passage))));
      encodings[i]->resize(parts.size() * size_);
      for (size_t part = 0; part < parts.size(); ++part)
        passages.push_back({parts[part], std::span(*encodings[i]).subspan(part * size_, size_)});
    }
    LOWDIM_RETURN_IF_ERROR(tally.Add(std::min(passages.size(), kPassagesAtOnce) *
                                     (most_tokens_ * sizeof(int64_t) + size_ * sizeof(float))));
    for (size_t first = 0; first < passages.size(); first += kPassagesAtOnce) {
      const size_t last = std::min(passages.size(), first + kPassagesAtOnce);
      LOWDIM_RETURN_IF_ERROR(EncodePassages(
          std::span(passages).subspan(first, last - first), side,
          context.Part(1.0 * first / passages.size(), 1.0 * last / passages.size())));
    }
    return encodings;
  }

 private:
  struct Passage {
    std::string_view text;
    std::span<float> vector;
  };

  // As many of a passage's tokens as the network takes at once, with the special ones.
  struct Window {
    TokenIds tokens;
    std::vector<float> vector = {};
  };

  const TokenIds& PromptOf(Side side) const {
    return side == Side::kQuery ? query_prompt_ : document_prompt_;
  }
  size_t FrameOf(Side side) const {
    return tokenizer_->opening.size() + PromptOf(side).size() + tokenizer_->closing.size();
  }

  std::vector<Window> WindowsOf(std::string_view text, Side side) const {
    const TokenIds tokens = tokenizer_->Split(text);
    const size_t room = most_tokens_ - FrameOf(side);
    std::vector<Window> windows(std::max<size_t>(1, (tokens.size() + room - 1) / room));
    for (size_t i = 0; i < windows.size(); ++i) {
      TokenIds& own = windows[i].tokens = tokenizer_->opening;
      own.insert(own.end(), PromptOf(side).begin(), PromptOf(side).end());
      own.insert(own.end(), tokens.begin() + i * tokens.size() / windows.size(),
                 tokens.begin() + (i + 1) * tokens.size() / windows.size());
      own.insert(own.end(), tokenizer_->closing.begin(), tokenizer_->closing.end());
    }
    return windows;
  }

  // The windows must be of one length.
  void Run(std::span<Window* const> windows) const {
    TokenIds tokens;
    for (const Window* window : windows)
      tokens.insert(tokens.end(), window->tokens.begin(), window->tokens.end());
    const Network::Output output = network_->RunOnTokens(tokens, windows.size());
    if (FindNonFinite<float>(output.values))
      throw std::runtime_error("the encoder gave a value that is not finite");
    for (size_t row = 0; row < windows.size(); ++row) {
      std::vector<float>& sum = windows[row]->vector = std::vector<float>(output.size);
      for (size_t position = 0; position < (by_first_token_ ? 1 : output.positions); ++position) {
        const float* values = &output.values[(row * output.positions + position) * output.size];
        for (size_t col = 0; col < sum.size(); ++col) sum[col] += values[col];
      }
      ScaleToUnitLength(sum, sum);
    }
  }

  Status EncodePassages(std::span<const Passage> passages, Side side,
                        const Context& context) const {
    std::vector<std::vector<Window>> windows(passages.size());
    LOWDIM_RETURN_IF_ERROR(
        context.Silent().ParallelFor(passages.size(), 32, [&](size_t begin, size_t end) {
          for (size_t i = begin; i < end; ++i) windows[i] = WindowsOf(passages[i].text, side);
        }));
    std::vector<Window*> all;
    for (std::vector<Window>& own : windows) {
      for (Window& window : own) all.push_back(&window);
    }
    std::ranges::sort(all, std::greater(), [](const Window* one) { return one->tokens.size(); });
    std::vector<std::span<Window* const>> runs;
    for (size_t first = 0, last = 0; first < all.size(); first = last) {
      const size_t length = all[first]->tokens.size();
      const size_t most = can_batch_ ? kTokensPerRun / std::max<size_t>(1, length) : 1;
      for (++last; last < all.size() && last - first < most && all[last]->tokens.size() == length;)
        ++last;
      runs.emplace_back(&all[first], last - first);
    }
    LOWDIM_RETURN_IF_ERROR(
        context.ParallelFor(runs.size(), 1, [&](size_t run, size_t /*end*/) { Run(runs[run]); }));
    for (size_t i = 0; i < passages.size(); ++i) {
      const std::span<float> sum = passages[i].vector;
      for (const Window& window : windows[i])
        std::transform(sum.begin(), sum.end(), window.vector.begin(), sum.begin(), std::plus());
      ScaleToUnitLength(sum, sum);
    }
    return OkStatus();
  }

  // Finds the size of a vector, and whether a text gets the same bits in company as alone. With a
  // quantised model it does not, since a batch shares one scale.
  void TryNetwork() {
    Window alone = WindowsOf("one two three four five", Side::kQuery)[0];
    Run(std::vector{&alone});
    size_ = alone.vector.size();
    std::vector<Window> batch(kTokensPerRun / alone.tokens.size(), alone);
    std::vector<Window*> pointers;
    for (Window& window : batch) {
      std::rotate(window.tokens.begin(),
                  window.tokens.begin() + pointers.size() % window.tokens.size(),
                  window.tokens.end());
      pointers.push_back(&window);
    }
    try {
      Run(pointers);
      can_batch_ = batch[0].vector == alone.vector;
    } catch (const std::exception&) {
      can_batch_ = false;  // The model was exported for one sequence at a time.
    }
  }

  std::unique_ptr<Network> network_;
  size_t most_tokens_;
  bool by_first_token_;
  std::unique_ptr<Tokenizer> tokenizer_;
  TokenIds query_prompt_;
  TokenIds document_prompt_;
  size_t size_ = 0;
  bool can_batch_ = false;
};

}  // namespace

std::unique_ptr<Encoder> MakeTextEncoder(const EncoderFolder& folder,
                                         std::unique_ptr<Network> network) {
  return std::make_unique<TextEncoder>(folder, std::move(network));
}

}  // namespace lowdim::server
