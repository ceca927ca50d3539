#pragma once

#include <algorithm>
#include <vector>

#include "core/io/bytes.h"

namespace lowdim::test {

struct MemoryFile final : ByteSink, ByteSource {
  std::vector<std::byte> bytes;

  Status Append(std::span<const std::byte> more) override {
    bytes.insert(bytes.end(), more.begin(), more.end());
    return OkStatus();
  }
  uint64_t size() const override { return bytes.size(); }
  Status ReadAt(uint64_t offset, std::span<std::byte> out) const override {
    std::ranges::copy(std::span(bytes).subspan(offset, out.size()), out.begin());
    return OkStatus();
  }
};

}  // namespace lowdim::test
