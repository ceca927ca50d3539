#include "server/store/file.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "server/errors.h"

namespace lowdim::server {
namespace {

namespace fs = std::filesystem;

std::string NameOf(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) && path.extension().empty() ? "a folder"
                                                                     : path.filename().string();
}

Status SystemError(std::string_view action, const fs::path& path) {
  const int error = errno;
  StatusCode code = StatusCode::kUnavailable;
  if (error == ENOENT) code = StatusCode::kNotFound;
  if (error == ENOSPC || error == EDQUOT) code = StatusCode::kResourceExhausted;
  const std::string reason = std::generic_category().message(error);
  // The error may reach a caller, who has no business with the server's paths.
  if (error != ENOENT && path.has_parent_path())
    spdlog::warn("cannot {} {}: {}", action, path.string(), reason);
  return StoreError(code, "cannot {} {}: {}", action, NameOf(path), reason);
}

Status Unavailable(const Status& status) {
  return StoreError(StatusCode::kUnavailable, "{}", Message(status));
}

Status SyncParent(const fs::path& path) {
  LOWDIM_ASSIGN_OR_RETURN(const File folder,
                          File::Open(fs::absolute(path).parent_path(), O_RDONLY));
  return folder.Sync();
}

}  // namespace

StatusOr<File> File::Open(const fs::path& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0600);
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
    if (got == 0) return DataLoss("{} was cut short while it was read", NameOf(path_));
    bytes = bytes.subspan(got);
    offset += got;
  }
  return OkStatus();
}

std::optional<Buffer> File::Map(uint64_t offset, size_t size, Paging paging) const {
  const size_t into_page = offset % getpagesize();
  void* pages = mmap(nullptr, into_page + size, PROT_READ, MAP_PRIVATE, descriptor_,
                     static_cast<off_t>(offset - into_page));
  if (pages == MAP_FAILED) return std::nullopt;
  Buffer buffer = Buffer::OfMapping(static_cast<char*>(pages) + into_page, size, paging);
  if (paging == Paging::kOnDemand) return buffer;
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
    if (offset % kStride == 0 && !is_scratch_) {  // This is only a hint; Sync reports any failure.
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

Status MakePrivate(const fs::path& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0)
    return errno == ENOENT ? OkStatus() : SystemError("measure", path);
  if ((info.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(path.c_str(), info.st_mode & S_IRWXU) == 0)
    return OkStatus();
  // Only the owner may change the mode, and that owner has chosen to share it with this user.
  return errno == EPERM ? OkStatus() : SystemError("protect", path);
}

bool IsOnNetwork(const fs::path& folder) {
  // These are NFS, three generations of SMB, Ceph, two of AFS, Coda, Lustre, GPFS, BeeGFS, GFS2 and
  // OCFS2.
  constexpr auto kTypes = std::to_array<uint32_t>(
      {0x6969, 0x517B, 0xFF534D42, 0xFE534D42, 0x00C36400, 0x5346414F, 0x6B414653, 0x73757245,
       0x0BD00BD0, 0x47504653, 0x19830326, 0x01161970, 0x7461636F});
  struct statfs info = {};
  return statfs(folder.c_str(), &info) == 0 &&
         std::ranges::count(kTypes, static_cast<uint32_t>(info.f_type)) > 0;
}

Status RenameWithinFolder(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) return SystemError("rename", from);
  return SyncParent(to);
}

Status RemoveIfPresent(std::initializer_list<fs::path> neighbors) {
  for (const fs::path& path : neighbors) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) return SystemError("delete", path);
  }
  // A file may be missing because an earlier try removed it and then failed to sync.
  return SyncParent(*neighbors.begin());
}

}  // namespace lowdim::server
