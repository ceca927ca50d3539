#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/base/buffer.h"
#include "core/base/status.h"

namespace lowdim::server {

// An open file or folder. A missing one is NOT_FOUND, a full disk is RESOURCE_EXHAUSTED, and any
// other failure is UNAVAILABLE. Only the log has the path. A new file is closed to other users.
class File {
 public:
  // `flags` are those of open(2).
  static StatusOr<File> Open(const std::filesystem::path& path, int flags);
  // Makes an empty file in `folder`, which disappears when it is closed. Even a full disk is
  // UNAVAILABLE, since another replica may have room.
  static StatusOr<File> Nameless(const std::filesystem::path& folder);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        path_(std::move(other.path_)),
        is_scratch_(other.is_scratch_) {}
  File& operator=(File&&) = delete;
  ~File();

  StatusOr<uint64_t> Size() const;
  Status ReadAt(uint64_t offset, std::span<std::byte> bytes) const;
  // Returns a read-only mapping, or nothing on any failure.
  std::optional<Buffer> Map(uint64_t offset, size_t size, Paging paging) const;
  // Writes the bytes and starts them on their way to the disk, so that Sync has little left to wait
  // for.
  Status WriteAt(uint64_t offset, std::span<const std::byte> bytes) const;
  Status Sync() const;
  // Returns false if another process holds the lock. The lock lasts until the file closes or the
  // process dies.
  StatusOr<bool> TryLock() const;

 private:
  File(int descriptor, std::filesystem::path path)
      : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::filesystem::path path_;
  bool is_scratch_ = false;
};

// Reads a small file of text, which may be a pipe. A path that does not open is left out of the
// error, as it may be the secret that the file should hold.
StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

// Closes a file or folder to other users, if it is there.
Status MakePrivate(const std::filesystem::path& path);

// Returns whether other machines may have the folder mounted too.
bool IsOnNetwork(const std::filesystem::path& folder);

// These three are durable once they return. A new folder is closed to other users.
Status MakeFolder(const std::filesystem::path& folder);
Status RenameWithinFolder(const std::filesystem::path& from, const std::filesystem::path& to);
// All the paths must be in one folder.
Status RemoveIfPresent(std::initializer_list<std::filesystem::path> neighbors);

}  // namespace lowdim::server
