#include "server/jobs/upload_file.h"

#include "core/io/section_reader.h"

namespace lowdim::server {
namespace {

constexpr std::string_view kKind = "upload";
constexpr std::string_view kColumnNames = "column_names";
constexpr std::string_view kVectors = "vectors";

}  // namespace

UploadWriter::UploadWriter(ByteSink& sink, std::span<const std::string_view> column_names)
    : writer_(sink, kKind) {
  writer_.WriteStrings(kColumnNames, column_names);
}

Status UploadWriter::AddVectors(MatrixView<float> vectors) {
  writer_.WriteMatrix(kVectors, vectors);
  return writer_.status();
}

Status UploadWriter::Finish(std::span<const Document> documents) {
  SaveDocuments(documents, writer_);
  return writer_.Finish();
}

StatusOr<Upload> ReadUpload(const ByteSource& source, size_t rows, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(SectionReader reader, SectionReader::Open(source, kKind));
  Upload upload;
  LOWDIM_ASSIGN_OR_RETURN(upload.column_names, reader.ReadStrings(kColumnNames));
  Dataset& dataset = upload.dataset;
  for (size_t read = 0; read < rows;) {
    LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    LOWDIM_ASSIGN_OR_RETURN(const auto batch, reader.ReadShape(kVectors, sizeof(float)));
    if (read == 0) {
      if (batch.cols > source.size() / sizeof(float) / rows) return reader.Damaged("is cut short");
      dataset.vectors = {rows, batch.cols};
    }
    if (batch.cols != dataset.vectors.cols() || batch.rows > rows - read) {
      return reader.Damaged("does not fit the job");
    }
    LOWDIM_RETURN_IF_ERROR(reader.ReadValues(
        dataset.vectors.values().subspan(read * batch.cols, batch.rows * batch.cols)));
    read += batch.rows;
    context.Advance(static_cast<double>(read) / static_cast<double>(rows));
  }
  LOWDIM_ASSIGN_OR_RETURN(dataset.documents, LoadDocuments(reader));
  LOWDIM_RETURN_IF_ERROR(reader.Finish());
  return upload;
}

}  // namespace lowdim::server
