#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "core/io/bytes.h"
#include "server/errors.h"
#include "server/limits.h"
#include "server/store/file.h"

namespace lowdim::server {

// Where files lie on their way to and from the bucket. They have no names, so that they go with the
// process, and so nothing outside it can count them either. Thread-safe.
struct ScratchSpace {
  std::filesystem::path folder;
  Limit limit;
  std::atomic<uint64_t> used = 0;
};

// A file in the scratch space.
class ScratchFile final : public ByteSource {
 public:
  static StatusOr<std::unique_ptr<ScratchFile>> In(ScratchSpace& space) {
    LOWDIM_ASSIGN_OR_RETURN(File file, File::Nameless(space.folder));
    return std::make_unique<ScratchFile>(space, std::move(file));
  }

  ScratchFile(ScratchSpace& space, File file) : space_(space), file_(std::move(file)) {}
  ~ScratchFile() override { space_.used -= size_; }

  uint64_t size() const override { return size_; }
  Status ReadAt(uint64_t offset, std::span<std::byte> bytes) const override {
    return file_.ReadAt(offset, bytes);
  }
  // A mapping keeps the file on the disk, so it is only for rows that memory has no room for.
  std::optional<Buffer> Map(uint64_t offset, size_t size, Paging paging) const override {
    return paging == Paging::kOnDemand ? file_.Map(offset, size, paging) : std::nullopt;
  }

  Status WriteAt(uint64_t offset, std::span<const std::byte> bytes) {
    const uint64_t growth = std::max(size_, offset + bytes.size()) - size_;
    size_ += growth;
    Status status =
        space_.limit.Check(space_.used += growth,
                           "the size in bytes of the files on their way to and from the bucket");
    status = status.ok() ? file_.WriteAt(offset, bytes)
                         : StoreError(status.code(), "{}", Message(status));
    is_broken_ |= !status.ok();
    return status;
  }

  // Returns whether a write has failed, and so left a gap.
  bool is_broken() const { return is_broken_; }

 private:
  ScratchSpace& space_;
  File file_;
  uint64_t size_ = 0;
  bool is_broken_ = false;
};

}  // namespace lowdim::server
