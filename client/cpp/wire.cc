#include "client/cpp/wire.h"

#include <absl/strings/str_cat.h>

#include <bit>

namespace lowdim::client {

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

absl::Status CheckShape(const Rows& rows) {
  if (rows.size() * rows.columns == rows.values.size()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(rows.values.size(), " values do not make whole rows of ", rows.columns));
}

void Pack(const Rows& rows, v1::PackedMatrix& packed) {
  static_assert(std::endian::native == std::endian::little);
  packed.set_columns(rows.columns);
  packed.set_data(rows.values.data(), rows.values.size_bytes());
}

}  // namespace lowdim::client
