#include "server/encoders/encoders.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <dlfcn.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/features/text/passages.h"
#include "server/errors.h"

namespace lowdim::server {
namespace {

template <typename... Arguments>
Status Unusable(const std::string& name, fmt::format_string<Arguments...> why,
                Arguments&&... arguments) {
  return Error(StatusCode::kFailedPrecondition, "the encoder {} {}", Quoted(name),
               fmt::format(why, std::forward<Arguments>(arguments)...));
}

bool StaysInFolder(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, '/');
  return name.find('\0') == std::string::npos && std::ranges::none_of(parts, [](const auto& part) {
           return part.empty() || part.starts_with('.');
         });
}

// The module lies in the same place beside the program in a build and in an installation. It is
// never unloaded.
std::unique_ptr<Network> OpenNetwork(const EncoderFolder& folder, size_t threads) {
  const std::filesystem::path module =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
      "lib/lowdim/lowdim-onnx.so";
  void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "LowdimOpenNetwork");
  if (entry == nullptr) {
    spdlog::warn("could not load the runtime for encoders: {}", dlerror());
    throw std::runtime_error("this server was installed without the runtime for encoders");
  }
  return std::unique_ptr<Network>(
      reinterpret_cast<decltype(&LowdimOpenNetwork)>(entry)(folder.network().c_str(), threads));
}

// The runtime begins a message with lines that name its own sources.
std::string CauseOf(const std::exception& error, const std::filesystem::path& folder) {
  constexpr size_t kMostBytes = 300;
  std::string cause;
  for (const absl::string_view line : absl::StrSplit(error.what(), '\n', absl::SkipWhitespace())) {
    if (!absl::StartsWith(line, "Exception from") && !absl::StartsWith(line, "Check '"))
      cause.append(cause.empty() ? "" : " ").append(line.data(), line.size());
  }
  cause = absl::StrReplaceAll(cause, {{(folder / "").string(), ""}}).substr(0, kMostBytes);
  std::ranges::replace_if(cause, [](char byte) { return !absl::ascii_isprint(byte); }, '?');
  return cause;
}

}  // namespace

struct Encoders::Loaded {
  explicit Loaded(MemoryAccount& account) : memory(account, Holder::kLongLived) {}

  Reservation memory;
  std::string stamp;
  std::unique_ptr<Encoder> encoder;
  EncodingRules rules;
};

Encoders::Encoders(std::filesystem::path folder, size_t threads, MemoryAccount& account)
    : folder_(std::move(folder)),
      threads_(threads),
      account_(account),
      loader_("load an encoder", Priority::kNormal,
              [this](const Context::StopCheck&) { return RunLoads(); }) {}

StatusOr<Encoders::Description> Encoders::Describe(const std::string& name) {
  LOWDIM_ASSIGN_OR_RETURN(const Handle loaded, Open(name));
  return Description{loaded->encoder->kind(), loaded->rules};
}

StatusOr<std::vector<Encoding>> Encoders::Encode(const EncodingRules& rules,
                                                 std::span<const Input> inputs, Side side,
                                                 const MemoryBudget& memory,
                                                 const Context& context) {
  if (inputs.empty()) return std::vector<Encoding>();
  LOWDIM_ASSIGN_OR_RETURN(const Handle loaded, Open(rules.encoder));
  if (loaded->rules != rules) {
    return Unusable(rules.encoder,
                    "has changed since this model was made, and its vectors would not match the "
                    "stored ones; put the earlier files back, or make the model anew");
  }
  encoded_ += inputs.size();
  return loaded->encoder->Encode(inputs, side, memory, context);
}

Status Encoders::Complete(Records& records, const EncodingRules& rules, Side side, size_t first_row,
                          const MemoryBudget& memory, const Context& context) {
  std::vector<Input> lacking;
  for (size_t row = 0; row < records.size() && !rules.encoder.empty(); ++row) {
    if (records.inputs[row].encoding().empty()) lacking.push_back(records.inputs[row]);
  }
  if (lacking.empty()) return OkStatus();
  const size_t bytes = CompleteEncodingBytes(records.inputs, rules);
  LOWDIM_ASSIGN_OR_RETURN(const MemoryBudget rest,
                          memory.Claim(records.inputs.bytes().size() + bytes));
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<Encoding> encodings,
                          Encode(rules, lacking, side, rest, context));
  InputList complete(records.inputs.kind());
  complete.Reserve(records.inputs.bytes().size());
  complete.ReserveEncodings(bytes);
  auto next = encodings.begin();
  for (size_t row = 0; row < records.size(); ++row) {
    const Input input = records.inputs[row];
    if (input.encoding().empty() && !next->ok())
      return AboutInput(next->status(), complete.kind(), first_row + row,
                        records.documents[row].id);
    complete.Add(input.encoding().empty() ? input.WithEncoding(**next++) : input);
  }
  records.inputs = std::move(complete);
  return OkStatus();
}

StatusOr<Encoders::Handle> Encoders::Open(const std::string& name) {
  if (!StaysInFolder(name)) {
    return InvalidArgument("spec.encoder is {}; it must name a folder inside --encoder-dir",
                           Quoted(name));
  }
  if (folder_.empty()) return Unusable(name, "is missing: this server has no --encoder-dir");
  const EncoderFolder folder(folder_ / name);
  if (Handle current = FindCurrent(name, folder)) return current;
  if (!folder.Has(EncoderFolder::kNetwork))
    return Unusable(name, "is missing: --encoder-dir has no such folder with {} in it",
                    EncoderFolder::kNetwork);
  std::unique_lock lock(mutex_);
  auto result = loads_.emplace_back([&] { return Load(name, folder); }).get_future();
  lock.unlock();
  loader_.Wake();
  return result.get();
}

// Forgets an encoder whose files have changed.
Encoders::Handle Encoders::FindCurrent(const std::string& name, const EncoderFolder& folder) {
  Handle outdated;  // It is freed after the lock is released.
  const std::lock_guard lock(mutex_);
  const auto known = loaded_.find(name);
  if (known == loaded_.end()) return nullptr;
  if (known->second->stamp == folder.stamp()) return known->second;
  outdated = std::move(loaded_.extract(known).mapped());
  return nullptr;
}

StatusOr<Encoders::Handle> Encoders::Load(const std::string& name,
                                          const EncoderFolder& folder) try {
  // The runtime holds the weights as they were read and as it packs them. Each run has its own
  // activations, and one more run than there are threads lets a query pass a fit.
  constexpr uint64_t kBytesPerRun = 32 << 20;
  if (Handle current = FindCurrent(name, folder)) return current;
  const size_t runs = threads_ + 1;
  const uint64_t bytes = 2 * folder.bytes() + runs * kBytesPerRun;
  LOWDIM_RETURN_IF_ERROR(account_.limit().Check(
      bytes, fmt::format("the estimated size in bytes of the encoder {}", Quoted(name))));
  const auto loaded = std::make_shared<Loaded>(account_);
  LOWDIM_RETURN_IF_ERROR(loaded->memory.GrowTo(bytes));
  loaded->stamp = folder.stamp();
  const uint64_t checksum = folder.Checksum();
  std::unique_ptr<Network> network = OpenNetwork(folder, runs);
  const auto make = network->takes_images() ? MakeImageEncoder : MakeTextEncoder;
  loaded->encoder = make(folder, std::move(network));
  if (EncoderFolder(folder_ / name).stamp() != folder.stamp())
    return Unusable(name, "was written to while it was being loaded; try again");
  loaded->rules = {loaded->encoder->size(), name, checksum, loaded->encoder->passage_bytes()};
  spdlog::info("loaded the encoder {}", Quoted(name));
  const std::lock_guard lock(mutex_);
  return loaded_[name] = loaded;
} catch (const std::exception& error) {
  return Unusable(name, "cannot be loaded: {}", CauseOf(error, folder_));
}

Status Encoders::RunLoads() {
  std::unique_lock lock(mutex_);
  auto loads = std::exchange(loads_, {});
  lock.unlock();
  for (auto& load : loads) load();
  return OkStatus();
}

size_t CompleteEncodingBytes(const InputList& inputs, const EncodingRules& rules) {
  size_t vectors = 0;
  for (size_t row = 0; row < inputs.size() && !rules.encoder.empty(); ++row) {
    if (!inputs[row].encoding().empty()) continue;
    vectors += inputs.kind() == InputKind::kText
                   ? SplitPassages(inputs[row].bytes(), rules.passage_bytes).size()
                   : 1;
  }
  return inputs.encoding_bytes() + vectors * rules.size * sizeof(float);
}

}  // namespace lowdim::server
