#pragma once

#include <memory>
#include <utility>

#include "core/io/bytes.h"
#include "server/store/file.h"

namespace lowdim::server {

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
  std::optional<Buffer> Map(uint64_t offset, size_t size) const override {
    return file_.Map(offset, size);
  }

 private:
  File file_;
  uint64_t size_;
};

}  // namespace lowdim::server
