#include "client/cpp/wire.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <bit>
#include <cstring>
#include <string>

#include "proto/schema/errors.h"

namespace lowdim::client {
namespace {

void AppendDouble(double value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Moves floats into doubles, or doubles into pairs.
template <typename Narrow>
void Widen(std::string& narrow, std::string& wide) {
  for (size_t at = 0; at < narrow.size(); at += sizeof(Narrow)) {
    Narrow value = 0;
    std::memcpy(&value, &narrow[at], sizeof(value));
    AppendDouble(value, wide);
    if (sizeof(Narrow) == sizeof(double)) AppendDouble(0, wide);
  }
  narrow.clear();
}

}  // namespace

absl::Status FromGrpc(const grpc::Status& status) {
  // This client reports no call that it cancelled itself. gRPC also cancels one that arrives just
  // as the server stops. A proxy resets the stream of a server that dies during its reply.
  if (status.error_code() == grpc::CANCELLED ||
      (status.error_code() == grpc::INTERNAL &&
       status.error_message().find("Received RST_STREAM") != std::string::npos)) {
    return absl::UnavailableError(
        "the server dropped the call; it may be stopping, or have waited too long for this client");
  }
  return WithDetails({static_cast<absl::StatusCode>(status.error_code()), status.error_message()},
                     status.error_details());
}

absl::Status CountedFrom(size_t first_row, const absl::Status& error) {
  const std::optional<uint64_t> row = RowOf(error);
  if (!row || first_row == 0) return error;
  const absl::Status moved =
      WithMessage(error, absl::StrCat(error.message(), " (counting from row ", first_row, ")"));
  const std::string field = absl::StrReplaceAll(
      FieldOf(error),
      {{absl::StrCat("records[", *row, "]"), absl::StrCat("records[", first_row + *row, "]")}});
  return WithField(WithRow(moved, first_row + *row), field);
}

absl::Status CheckShape(const Batch& batch) {
  const Rows& rows = batch.rows;
  if (!rows.values.empty() && !rows.doubles.empty()) {
    return absl::InvalidArgumentError("rows take values or doubles, not both");
  }
  if (!rows.remainders.empty() && rows.remainders.size() != rows.doubles.size()) {
    return absl::InvalidArgumentError("rows need a remainder for each double, or none");
  }
  if (const size_t count = rows.values.size() + rows.doubles.size();
      rows.size() * rows.columns != count) {
    return absl::InvalidArgumentError(
        absl::StrCat(count, " values do not make whole rows of ", rows.columns));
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
  const Rows& rows = batch.rows;
  const size_t all_bytes =
      rows.values.size_bytes() + rows.doubles.size_bytes() + rows.remainders.size_bytes();
  for (size_t row = 0; row < batch.size(); ++row) {
    const size_t row_bytes =
        all_bytes / batch.size() + (batch.records.empty() ? 0 : batch.records[row].ByteSizeLong());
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
  packed.set_gaps(rows.gaps);
  packed.mutable_names()->Assign(rows.names.begin(), rows.names.end());
  packed.set_data(rows.values.data(), rows.values.size_bytes());
  packed.clear_doubles();
  packed.clear_double_pairs();
  if (rows.remainders.empty()) {
    if (!rows.doubles.empty()) packed.set_doubles(rows.doubles.data(), rows.doubles.size_bytes());
    return;
  }
  for (size_t i = 0; i < rows.doubles.size(); ++i) {
    AppendDouble(rows.doubles[i], *packed.mutable_double_pairs());
    AppendDouble(rows.remainders[i], *packed.mutable_double_pairs());
  }
}

void AppendRows(v1::PackedMatrix added, v1::PackedMatrix& packed) {
  const bool as_pairs = !added.double_pairs().empty() || !packed.double_pairs().empty();
  const bool as_doubles = as_pairs || !added.doubles().empty() || !packed.doubles().empty();
  for (v1::PackedMatrix* one : {&added, &packed}) {
    if (as_doubles) Widen<float>(*one->mutable_data(), *one->mutable_doubles());
    if (as_pairs) Widen<double>(*one->mutable_doubles(), *one->mutable_double_pairs());
  }
  packed.set_columns(added.columns());
  packed.set_gaps(packed.gaps() || added.gaps());
  *packed.mutable_names() = added.names();
  packed.mutable_data()->append(added.data());
  packed.mutable_doubles()->append(added.doubles());
  packed.mutable_double_pairs()->append(added.double_pairs());
}

}  // namespace lowdim::client
