// Files to and from the server.
#pragma once

#include <functional>

#include "client/cli/commands/session.h"
#include "client/cli/output/destination.h"

namespace lowdim::cli {

// Writes and commits the file that `call` gets from the server. Returns its size.
size_t Download(const std::function<absl::Status(const client::Client::WritePiece&)>& call,
                Destination& out, Session& session);

}  // namespace lowdim::cli
