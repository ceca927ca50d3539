#pragma once

#include <string>

#include "server/http/exchange.h"

namespace lowdim::server {

inline constexpr const char* kJsonType = "application/json";
inline constexpr const char* kLinesType = "application/x-ndjson";
inline constexpr const char* kBytesType = "application/octet-stream";
inline constexpr const char* kNpyType = "application/x-npy";

// Returns the error as a google.rpc.Status in JSON, with its typed details.
std::string JsonOfError(const Status& error);

// With a `status` of 0, the error's code and reason choose one.
void ReplyWithError(const Status& error, Exchange& exchange, unsigned status = 0);

}  // namespace lowdim::server
