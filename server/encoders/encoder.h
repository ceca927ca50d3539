#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/memory_budget.h"
#include "core/features/input.h"
#include "server/encoders/folder.h"
#include "server/encoders/network.h"

namespace lowdim::server {

// Some encoders put a prompt before a query, and another before a document.
enum class Side : uint8_t { kQuery, kDocument };

// An input's vectors, each of length 1, or why it is malformed. A blank text has none.
using Encoding = StatusOr<std::vector<float>>;

// Turns texts or images into vectors. An input's vectors do not depend on its batch. It is
// immutable, and so thread-safe.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual InputKind kind() const = 0;
  virtual size_t size() const = 0;
  // A text has a vector for each of its passages (passages.h) of this size.
  virtual size_t passage_bytes() const { return 0; }

  virtual StatusOr<std::vector<Encoding>> Encode(std::span<const Input> inputs, Side side,
                                                 const MemoryBudget& memory,
                                                 const Context& context) const = 0;
};

// These throw if the folder describes what they cannot do. Each runs the network once, so that a
// faulty one fails here.
std::unique_ptr<Encoder> MakeTextEncoder(const EncoderFolder& folder,
                                         std::unique_ptr<Network> network);
std::unique_ptr<Encoder> MakeImageEncoder(const EncoderFolder& folder,
                                          std::unique_ptr<Network> network);

}  // namespace lowdim::server
