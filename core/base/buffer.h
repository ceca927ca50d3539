#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace lowdim {

// This says when the pages of a mapped file come into memory.
enum class Paging : uint8_t {
  kAtOnce,
  kOnDemand,  // They count against no budget, and DropOnDemandPages sends them back.
};

// Zeroed memory that starts on a cache line. Large buffers come straight from the kernel, on huge
// pages where it offers them: neighbour searches jump all over them, and they go back to the
// system when freed.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);

  // Takes over a mapping of `bytes` bytes, which need not begin on a page boundary.
  static Buffer OfMapping(void* memory, size_t bytes, Paging paging);
  // Takes the pages of all on-demand mappings out of the process's memory. Their values stay.
  static void DropOnDemandPages();

  void* data() const { return memory_.get(); }

 private:
  struct Release {
    size_t mapped_bytes;  // This is 0 for memory from the heap.
    void operator()(void* memory) const;
  };
  std::unique_ptr<void, Release> memory_;
};

}  // namespace lowdim
