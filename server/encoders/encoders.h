#pragma once

#include <atomic>
#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/features/records.h"
#include "server/encoders/encoder.h"
#include "server/memory/account.h"
#include "server/worker.h"

namespace lowdim::server {

// The encoders in the folder that --encoder-dir names. Each is loaded when it is first used, and
// again if its files change. It stays in memory, on the account. Thread-safe.
class Encoders {
 public:
  // `folder` is empty if there is none.
  Encoders(std::filesystem::path folder, size_t threads, MemoryAccount& account);

  struct Description {
    InputKind kind;
    EncodingRules rules;
  };
  StatusOr<Description> Describe(const std::string& name);

  // Encodes with the very encoder that `rules` record, or returns FAILED_PRECONDITION.
  StatusOr<std::vector<Encoding>> Encode(const EncodingRules& rules, std::span<const Input> inputs,
                                         Side side, const MemoryBudget& memory,
                                         const Context& context);

  // Gives an encoding to each of the records that lacks one, if their model has an encoder. Errors
  // count the records from `first_row`.
  Status Complete(Records& records, const EncodingRules& rules, Side side, size_t first_row,
                  const MemoryBudget& memory, const Context& context);

  // Returns how many inputs have been encoded.
  uint64_t encoded() const { return encoded_; }

 private:
  struct Loaded;
  using Handle = std::shared_ptr<const Loaded>;

  StatusOr<Handle> Open(const std::string& name);
  Handle FindCurrent(const std::string& name, const EncoderFolder& folder);
  StatusOr<Handle> Load(const std::string& name, const EncoderFolder& folder);
  Status RunLoads();

  const std::filesystem::path folder_;
  const size_t threads_;
  MemoryAccount& account_;
  std::atomic<uint64_t> encoded_ = 0;
  std::mutex mutex_;  // Guards the next two.
  std::map<std::string, Handle> loaded_;
  std::deque<std::packaged_task<StatusOr<Handle>()>> loads_;
  // The runtime's threads take the priority of the one that starts them, so a job must not.
  Worker loader_;
};

// Returns the most bytes that the encodings of the inputs take once they are complete.
size_t CompleteEncodingBytes(const InputList& inputs, const EncodingRules& rules);

}  // namespace lowdim::server
