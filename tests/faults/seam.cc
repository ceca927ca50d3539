// A seam under the file system, for LD_PRELOAD. It sits below SQLite as well as below our own
// files, and the server has no test code in it. FAULT_FOLDER names a folder with:
//
//   root/     the files that are watched
//   journal   each change to them, in order; disk.py replays it
//   dials     two int64s, which count down to a fault, or are negative
#undef _FORTIFY_SOURCE  // Or the headers define open() themselves.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>

namespace {

struct Dials {
  int64_t room;   // Bytes by which files may still grow.
  int64_t syncs;  // That succeed before one fails.
};

// Its own calls go straight to the kernel.
class Seam {
 public:
  static Seam& Get() {
    static Seam& seam = *new Seam(std::getenv("FAULT_FOLDER"));
    return seam;
  }

  // Empty unless it is watched. SQLite maps its -shm file, and rebuilds it after a crash.
  std::string Watched(const std::string& path) const {
    const bool is_watched = path.starts_with(root_) && !path.ends_with("-shm");
    return is_watched && !path.ends_with(" (deleted)") ? std::string(".").append(path, root_.size())
                                                       : "";
  }
  std::string Watched(int descriptor) const {
    std::error_code ignored;
    return Watched(
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored));
  }

  void Log(char kind, std::string_view path, int64_t number = 0, std::string_view data = {}) const {
    const std::array<int64_t, 4> head = {kind, number, std::ssize(path), std::ssize(data)};
    std::string entry(reinterpret_cast<const char*>(head.data()), sizeof(head));
    entry.append(path).append(data);
    if (syscall(SYS_write, journal_, entry.data(), entry.size()) != std::ssize(entry)) std::abort();
  }

  std::mutex mutex;  // Keeps the journal in the order of the changes.
  Dials* dials;

 private:
  explicit Seam(const std::string& folder)
      : root_(folder + "/root"), journal_(Open(folder + "/journal", O_WRONLY | O_APPEND)) {
    dials = static_cast<Dials*>(mmap(nullptr, sizeof(Dials), PROT_READ | PROT_WRITE, MAP_SHARED,
                                     Open(folder + "/dials", O_RDWR), 0));
  }

  static int Open(const std::string& path, int flags) {
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path.c_str(), flags));
  }

  const std::string root_;
  const int journal_;
};

int Fail(int error) {
  errno = error;
  return -1;
}

// Runs `change`, and logs it if it worked.
template <typename Target, typename Change>
int Logged(char kind, const Target& target, const Change& change, int64_t number = 0,
           std::string_view data = {}) {
  Seam& seam = Seam::Get();
  const std::string path = seam.Watched(target);
  if (path.empty()) return static_cast<int>(change());
  const std::lock_guard lock(seam.mutex);
  const auto result = static_cast<int>(change());
  if (result >= 0) seam.Log(kind, path, number, data);
  return result;
}

int Open(const char* path, int flags, mode_t mode) {
  const auto change = [&] { return syscall(SYS_openat, AT_FDCWD, path, flags, mode); };
  if ((flags & O_CREAT) == 0) return static_cast<int>(change());
  return Logged('c', std::string(path), change, flags & O_TRUNC);
}

// A write that does not fit is cut short, and the next one fails.
ssize_t Write(int descriptor, const void* data, size_t size, off_t offset) {
  Seam& seam = Seam::Get();
  const std::string path = seam.Watched(descriptor);
  if (path.empty()) return syscall(SYS_pwrite64, descriptor, data, size, offset);
  const std::lock_guard lock(seam.mutex);
  struct stat info = {};
  fstat(descriptor, &info);
  int64_t end = offset + static_cast<int64_t>(size);
  if (int64_t& room = seam.dials->room; room >= 0 && end > info.st_size) {
    end = std::min(end, info.st_size + room);
    if (end <= offset) return Fail(ENOSPC);
    room -= end - info.st_size;
  }
  const ssize_t put = syscall(SYS_pwrite64, descriptor, data, end - offset, offset);
  if (put > 0) seam.Log('w', path, offset, {static_cast<const char*>(data), size_t(put)});
  return put;
}

// The journal says what is durable, so the real disk is spared.
int Sync(int descriptor) {
  Seam& seam = Seam::Get();
  const std::string path = seam.Watched(descriptor);
  if (path.empty()) return 0;
  const std::lock_guard lock(seam.mutex);
  const bool fails = seam.dials->syncs == 0;
  if (seam.dials->syncs >= 0) --seam.dials->syncs;
  seam.Log(fails ? 'f' : 's', path);
  return fails ? Fail(EIO) : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;
  va_end(more);
  return Open(path, flags, mode);
}
[[gnu::alias("open")]] int open64(const char* path, int flags, ...);

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  return Write(descriptor, data, size, offset);
}
[[gnu::alias("pwrite")]] ssize_t pwrite64(int descriptor, const void* data, size_t size,
                                          off_t offset);

ssize_t write(int descriptor, const void* data, size_t size) {
  if (Seam::Get().Watched(descriptor).empty()) return syscall(SYS_write, descriptor, data, size);
  const ssize_t put = Write(descriptor, data, size, lseek(descriptor, 0, SEEK_CUR));
  if (put > 0) lseek(descriptor, put, SEEK_CUR);
  return put;
}

int ftruncate(int descriptor, off_t size) noexcept {
  return Logged('t', descriptor, [&] { return syscall(SYS_ftruncate, descriptor, size); }, size);
}
[[gnu::alias("ftruncate")]] int ftruncate64(int descriptor, off_t size) noexcept;

int fsync(int descriptor) { return Sync(descriptor); }
int fdatasync(int descriptor) { return Sync(descriptor); }

int mkdir(const char* path, mode_t mode) noexcept {
  return Logged('m', std::string(path), [&] { return mkdirat(AT_FDCWD, path, mode); });
}

int unlink(const char* path) noexcept {
  return Logged('u', std::string(path), [&] { return unlinkat(AT_FDCWD, path, 0); });
}

int rename(const char* from, const char* to) noexcept {
  return Logged(
      'r', std::string(from), [&] { return renameat(AT_FDCWD, from, AT_FDCWD, to); }, 0,
      Seam::Get().Watched(std::string(to)));
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
