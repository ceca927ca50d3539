#include "client/cpp/wire.h"

#include <absl/strings/str_cat.h>

#include <bit>

namespace lowdim::client {

absl::Status FromGrpc(const grpc::Status& status) {
  // This client reports no call that it cancelled itself. gRPC also cancels one that arrives just
  // as the server stops. A proxy resets the stream of a server that dies during its reply.
  if (status.error_code() == grpc::CANCELLED ||
      (status.error_code() == grpc::INTERNAL &&
       status.error_message().find("Received RST_STREAM") != std::string::npos)) {
    return absl::UnavailableError("the server dropped the call");
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

absl::Status CheckShape(const Batch& batch) {
  const Rows& rows = batch.rows;
  if (rows.size() * rows.columns != rows.values.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(rows.values.size(), " values do not make whole rows of ", rows.columns));
  }
  if (!batch.records.empty() && batch.records.size() != batch.size()) {
    return absl::InvalidArgumentError("a batch needs a record for each row, or none");
  }
  return absl::OkStatus();
}

std::vector<Batch> CutIntoChunks(const Batch& batch, size_t max_rows) {
  std::vector<Batch> chunks;
  size_t begin = 0;
  size_t bytes = 0;
  for (size_t row = 0; row < batch.size(); ++row) {
    const size_t row_bytes = batch.rows.columns * sizeof(float) +
                             (batch.records.empty() ? 0 : batch.records[row].ByteSizeLong());
    if (row > begin && (bytes + row_bytes > kChunkBytes || row - begin >= max_rows)) {
      chunks.push_back(batch.Slice(begin, row));
      begin = row;
      bytes = 0;
    }
    bytes += row_bytes;
  }
  if (begin < batch.size()) chunks.push_back(batch.Slice(begin, batch.size()));
  return chunks;
}

void Pack(const Rows& rows, v1::PackedMatrix& packed) {
  static_assert(std::endian::native == std::endian::little);
  packed.set_columns(rows.columns);
  packed.set_data(rows.values.data(), rows.values.size_bytes());
}

}  // namespace lowdim::client
