// Where saved bytes go and come from. The core never opens a file by itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/status.h"

namespace lowdim {

class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual Status Append(std::span<const std::byte> bytes) = 0;
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual uint64_t size() const = 0;
  // Fills all of `bytes` from `offset`. The caller keeps that range within size().
  virtual Status ReadAt(uint64_t offset, std::span<std::byte> bytes) const = 0;
  // Maps the bytes without a copy, if the source can do that. The buffer may outlive the source.
  virtual std::optional<Buffer> Map(uint64_t /*offset*/, size_t /*size*/, Paging /*paging*/) const {
    return std::nullopt;
  }
};

inline Status CopyBytes(const ByteSource& source, ByteSink& sink) {
  std::vector<std::byte> buffer(std::min<uint64_t>(source.size(), 1 << 20));
  for (uint64_t offset = 0; offset < source.size(); offset += buffer.size()) {
    const std::span piece =
        std::span(buffer).first(std::min(buffer.size(), source.size() - offset));
    LOWDIM_RETURN_IF_ERROR(source.ReadAt(offset, piece));
    LOWDIM_RETURN_IF_ERROR(sink.Append(piece));
  }
  return OkStatus();
}

}  // namespace lowdim
