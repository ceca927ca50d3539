#include "core/base/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <span>

namespace lowdim {
namespace {

constexpr size_t kLargeBytes = size_t{2} << 20;
constexpr std::align_val_t kCacheLine{64};

void* Allocate(size_t bytes) {
  if (bytes < kLargeBytes) return std::memset(::operator new(bytes, kCacheLine), 0, bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);  // This is only advice, so a refusal is harmless.
  return memory;
}

// Returns the range from the start of the first page.
std::span<char> FromPageStart(void* memory, size_t bytes) {
  const size_t into_page = reinterpret_cast<uintptr_t>(memory) % getpagesize();
  return {static_cast<char*>(memory) - into_page, bytes + into_page};
}

struct Mappings {
  std::mutex mutex;
  std::map<void*, size_t> bytes_at;
};

Mappings& OnDemand() {
  static auto& mappings = *new Mappings;  // A buffer may outlive any static object.
  return mappings;
}

}  // namespace

Buffer::Buffer(size_t bytes) : memory_(Allocate(bytes), Release{bytes < kLargeBytes ? 0 : bytes}) {}

Buffer Buffer::OfMapping(void* memory, size_t bytes, Paging paging) {
  Buffer buffer;
  buffer.memory_ = {memory, Release{bytes}};
  if (paging == Paging::kOnDemand) {
    const std::lock_guard lock(OnDemand().mutex);
    OnDemand().bytes_at.emplace(memory, bytes);
  }
  return buffer;
}

void Buffer::DropOnDemandPages() {
  const std::lock_guard lock(OnDemand().mutex);
  for (const auto& [memory, bytes] : OnDemand().bytes_at) {
    const std::span<char> pages = FromPageStart(memory, bytes);
    madvise(pages.data(), pages.size(), MADV_DONTNEED);
  }
}

void Buffer::Release::operator()(void* memory) const {
  if (mapped_bytes == 0) {
    ::operator delete(memory, kCacheLine);
    return;
  }
  {
    const std::lock_guard lock(OnDemand().mutex);
    OnDemand().bytes_at.erase(memory);
  }
  const std::span<char> pages = FromPageStart(memory, mapped_bytes);
  munmap(pages.data(), pages.size());
}

}  // namespace lowdim
