// What the client's .cc files share about messages.
#pragma once

#include <absl/status/status.h>
#include <grpcpp/support/status.h>

#include <cstddef>

#include "client/cpp/batch.h"

namespace lowdim::client {

// Large enough to hide the cost of a message, and well under gRPC's default limit of 4 MiB.
inline constexpr size_t kChunkBytes = 1 << 20;

absl::Status FromGrpc(const grpc::Status& status);
absl::Status CheckShape(const Rows& rows);
void Pack(const Rows& rows, v1::PackedMatrix& packed);

}  // namespace lowdim::client
