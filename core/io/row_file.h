#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "core/io/bytes.h"

namespace lowdim {

// Dense rows that are left in a file. A row that is read through this takes none of the process's
// memory, while one that is read through a mapping keeps its page and those around it resident.
class RowFile {
 public:
  RowFile(std::shared_ptr<const ByteSource> file, uint64_t offset)
      : file_(std::move(file)), offset_(offset) {}

  // Returns false if the file could not be read. `values` must have the length of a row.
  bool Read(size_t row, std::span<float> values) const {
    return file_->ReadAt(offset_ + row * values.size_bytes(), std::as_writable_bytes(values)).ok();
  }

 private:
  std::shared_ptr<const ByteSource> file_;
  uint64_t offset_;
};

}  // namespace lowdim
