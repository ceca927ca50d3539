// The records of one Fit, kept as they came: the vectors in batches, and then the documents.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/context.h"
#include "core/io/section_writer.h"
#include "core/model/fit.h"

namespace lowdim::server {

class UploadWriter {
 public:
  explicit UploadWriter(ByteSink& sink);

  // Every batch has at least one row, and the same number of columns.
  Status AddVectors(MatrixView<float> vectors);
  Status Finish(std::span<const Document> documents);

 private:
  SectionWriter writer_;
};

StatusOr<Dataset> ReadUpload(const ByteSource& source, size_t rows, const Context& context);

}  // namespace lowdim::server
