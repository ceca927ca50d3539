#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/base/matrix.h"
#include "core/io/bytes.h"

namespace lowdim {

// Dense rows that are left in a file. A row that is read through this takes none of the process's
// memory, while one that is read through a mapping keeps its page and those around it resident.
class RowFile {
 public:
  RowFile(std::shared_ptr<const ByteSource> file, uint64_t offset)
      : file_(std::move(file)), offset_(offset) {}

  // Returns false if the file could not be read. `first` counts values, not rows.
  bool Read(size_t first, std::span<float> values) const {
    return file_->ReadAt(offset_ + first * sizeof(float), std::as_writable_bytes(values)).ok();
  }

 private:
  std::shared_ptr<const ByteSource> file_;
  uint64_t offset_;
};

// Dense rows, and the file that they were left in, if any.
struct FullRows {
  MatrixView<float> rows;
  const RowFile* file = nullptr;

  // Returns the values of `count` rows. They may be in `scratch`, and so last until its next use.
  std::span<const float> Read(size_t first, size_t count, std::vector<float>& scratch) const {
    if (file != nullptr) {
      scratch.resize(count * rows.cols());
      if (file->Read(first * rows.cols(), scratch)) return scratch;
    }
    return rows.Slice(first, first + count).values();
  }
};

}  // namespace lowdim
