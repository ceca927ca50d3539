#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "core/io/bytes.h"
#include "server/store/blob_store.h"
#include "server/store/file.h"

namespace lowdim::server {
namespace {

class FileSource final : public ByteSource {
 public:
  static StatusOr<std::unique_ptr<ByteSource>> Of(File file) {
    LOWDIM_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
    return std::make_unique<FileSource>(std::move(file), size);
  }

  FileSource(File file, uint64_t size) : file_(std::move(file)), size_(size) {}

  uint64_t size() const override { return size_; }
  Status ReadAt(uint64_t offset, std::span<std::byte> bytes) const override {
    return file_.ReadAt(offset, bytes);
  }
  std::optional<Buffer> Map(uint64_t offset, size_t size, Paging paging) const override {
    return file_.Map(offset, size, paging);
  }

 private:
  File file_;
  uint64_t size_;
};

namespace fs = std::filesystem;

fs::path PartialPath(fs::path path) { return path += ".partial"; }

class FileWriter final : public BlobWriter {
 public:
  FileWriter(File file, fs::path path) : file_(std::move(file)), path_(std::move(path)) {}
  ~FileWriter() override { unlink(PartialPath(path_).c_str()); }

  Status Append(std::span<const std::byte> bytes) override {
    return file_.WriteAt(std::exchange(size_, size_ + bytes.size()), bytes);
  }

  Status Commit() override {
    LOWDIM_RETURN_IF_ERROR(file_.Sync());
    return RenameWithinFolder(PartialPath(path_), path_);
  }

 private:
  File file_;
  fs::path path_;
  uint64_t size_ = 0;
};

class FolderBlobStore final : public BlobStore {
 public:
  explicit FolderBlobStore(fs::path folder) : folder_(std::move(folder)) {}

  StatusOr<std::unique_ptr<BlobWriter>> Create(const std::string& name) override {
    LOWDIM_ASSIGN_OR_RETURN(File file,
                            File::Open(PartialPath(folder_ / name), O_WRONLY | O_CREAT | O_TRUNC));
    return std::make_unique<FileWriter>(std::move(file), folder_ / name);
  }

  StatusOr<std::unique_ptr<ByteSource>> Open(const std::string& name) override {
    LOWDIM_ASSIGN_OR_RETURN(File file, File::Open(folder_ / name, O_RDONLY));
    return FileSource::Of(std::move(file));
  }

  Status PrepareForWrites() override {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored))
      LOWDIM_RETURN_IF_ERROR(MakePrivate(entry.path()));
    return MakePrivate(folder_);
  }

  Status Delete(const std::string& name) override {
    return RemoveIfPresent({PartialPath(folder_ / name), folder_ / name});
  }

 private:
  fs::path folder_;
};

}  // namespace

StatusOr<std::unique_ptr<BlobStore>> OpenFolderBlobStore(const fs::path& folder) {
  LOWDIM_RETURN_IF_ERROR(MakeFolder(folder));
  return std::make_unique<FolderBlobStore>(folder);
}

}  // namespace lowdim::server
