// The records of one Fit, kept as they came: the names of the columns, the vectors in batches, and
// the documents.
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
  UploadWriter(ByteSink& sink, std::span<const std::string_view> column_names);

  // Every batch has at least one row, and the same number of columns.
  Status AddVectors(MatrixView<float> vectors);
  Status Finish(std::span<const Document> documents);

 private:
  SectionWriter writer_;
};

struct Upload {
  std::vector<std::string> column_names;
  Dataset dataset;
};

StatusOr<Upload> ReadUpload(const ByteSource& source, size_t rows, const Context& context);

}  // namespace lowdim::server
