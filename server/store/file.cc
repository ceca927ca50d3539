#include "server/store/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace lowdim::server {
namespace {

namespace fs = std::filesystem;

Status SystemError(std::string_view action, const fs::path& path) {
  const int error = errno;
  StatusCode code = StatusCode::kUnavailable;
  if (error == ENOENT) code = StatusCode::kNotFound;
  if (error == ENOSPC || error == EDQUOT) code = StatusCode::kResourceExhausted;
  return Error(code, "cannot {} {}: {}", action, path.string(),
               std::generic_category().message(error));
}

Status Unavailable(const Status& status) { return absl::UnavailableError(status.message()); }

Status SyncParent(const fs::path& path) {
  LOWDIM_ASSIGN_OR_RETURN(const File folder,
                          File::Open(fs::absolute(path).parent_path(), O_RDONLY));
  return folder.Sync();
}

}  // namespace

StatusOr<File> File::Open(const fs::path& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError("open", path);
  return File(descriptor, path);
}

StatusOr<File> File::Nameless(const fs::path& folder) {
  std::string path = folder / "scratch-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC), folder);
  file.is_scratch_ = true;
  if (file.descriptor_ >= 0 && unlink(path.c_str()) == 0) return file;
  return Unavailable(SystemError("make a file in", folder));
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

StatusOr<uint64_t> File::Size() const {
  struct stat info = {};
  if (fstat(descriptor_, &info) != 0) return SystemError("measure", path_);
  return info.st_size;
}

Status File::ReadAt(uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor_, bytes.data(), bytes.size(), offset));
    if (got < 0) return SystemError("read", path_);
    if (got == 0) return DataLoss("{} was cut short while it was read", path_.string());
    bytes = bytes.subspan(got);
    offset += got;
  }
  return OkStatus();
}

std::optional<Buffer> File::Map(uint64_t offset, size_t size) const {
  const size_t into_page = offset % getpagesize();
  void* pages = mmap(nullptr, into_page + size, PROT_READ, MAP_PRIVATE, descriptor_,
                     static_cast<off_t>(offset - into_page));
  if (pages == MAP_FAILED) return std::nullopt;
  Buffer buffer = Buffer::OfMapping(static_cast<char*>(pages) + into_page, size);
  // Unlike MAP_POPULATE, this reports a failed read, which would otherwise come as a signal.
  if (madvise(pages, into_page + size, MADV_POPULATE_READ) != 0) return std::nullopt;
  return buffer;
}

Status File::WriteAt(uint64_t offset, std::span<const std::byte> bytes) const {
  constexpr size_t kStride = 4 << 20;
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kStride - offset % kStride);
    const ssize_t put = TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), size, offset));
    if (put < 0 && is_scratch_) return Unavailable(SystemError("write in", path_));
    if (put < 0) return SystemError("write", path_);
    bytes = bytes.subspan(put);
    offset += put;
    if (offset % kStride == 0 && !is_scratch_) {  // Only a hint; Sync reports any failure.
      sync_file_range(descriptor_, offset - kStride, kStride, SYNC_FILE_RANGE_WRITE);
    }
  }
  return OkStatus();
}

Status File::Sync() const {
  return fsync(descriptor_) == 0 ? OkStatus() : SystemError("sync", path_);
}

StatusOr<bool> File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return SystemError("lock", path_);
}

StatusOr<std::string> ReadTextFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::getline(file, text, '\0');
  if (!file.is_open() || file.bad()) return SystemError("read", "the file");
  if (!file.eof()) return InvalidArgument("{} is not UTF-8 text", path.string());
  return text;
}

Status MakeFolder(const fs::path& folder) {
  std::error_code ignored;
  if (fs::is_directory(folder, ignored)) return OkStatus();
  const fs::path path = fs::absolute(folder.has_filename() ? folder : folder.parent_path());
  LOWDIM_RETURN_IF_ERROR(MakeFolder(path.parent_path()));
  if (mkdir(path.c_str(), 0700) != 0) return SystemError("make the folder", path);
  return SyncParent(path);
}

Status RenameWithinFolder(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) return SystemError("rename", from);
  return SyncParent(to);
}

Status RemoveIfPresent(const fs::path& path) {
  if (unlink(path.c_str()) == 0) return SyncParent(path);
  return errno == ENOENT ? OkStatus() : SystemError("delete", path);
}

}  // namespace lowdim::server
