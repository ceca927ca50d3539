// Sends a query of any size as several calls, and joins their replies.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "client/cpp/wire.h"

namespace lowdim::client {

// `first_row` is where the chunk begins among the rows of `whole`.
template <typename Response>
absl::Status AppendReply(Response& whole, absl::StatusOr<Response> chunk, size_t first_row) {
  if (!chunk.ok()) return chunk.status();
  if (first_row > 0 && chunk->version() != whole.version()) {
    return absl::AbortedError("the model was replaced during the query; try again");
  }
  for (v1::RowError& error : *chunk->mutable_row_errors()) error.set_row(first_row + error.row());
  if constexpr (requires { chunk->packed(); }) {  // Merging would replace the bytes.
    whole.mutable_packed()->mutable_data()->append(chunk->packed().data());
    chunk->mutable_packed()->clear_data();
  }
  whole.MergeFrom(*chunk);
  return absl::OkStatus();
}

inline bool IsOverload(const absl::Status& status) {
  return absl::IsResourceExhausted(status) && absl::StrContains(status.message(), "--max-calls");
}

// A query changes nothing, so it is safe to send again. This waits up to 2.5 s in all.
template <typename Request, typename Call>
auto CallPatiently(const Request& request, const Call& call) -> decltype(call(request)) {
  auto reply = call(request);
  for (int pause_ms = 10; pause_ms <= 1280 && IsOverload(reply.status()); pause_ms *= 2) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
    reply = call(request);
  }
  return reply;
}

// The server's limits are not known here, nor is the size of a reply, so a chunk that is refused
// as too large goes again in halves.
template <typename Request, typename Call>
auto QueryChunk(const Request& settings, const Rows& rows, const Call& call)
    -> decltype(call(settings)) {
  Request request = settings;
  Pack(rows, *request.mutable_packed());
  auto reply = CallPatiently(request, call);
  const bool too_large = absl::IsResourceExhausted(reply.status()) && !IsOverload(reply.status());
  if (!too_large || rows.size() < 2) return reply;
  const size_t half = rows.size() / 2;
  reply = QueryChunk(settings, rows.Slice(0, half), call);
  if (!reply.ok()) return reply;
  const absl::Status status =
      AppendReply(*reply, QueryChunk(settings, rows.Slice(half, rows.size()), call), half);
  if (!status.ok()) return status;
  return reply;
}

// `call` sends one request. `max_rows` keeps a chunk's reply small.
template <typename Request, typename Call>
auto QueryInChunks(const Request& settings, const Rows& rows, size_t max_rows, const Call& call)
    -> decltype(call(settings)) {
  using Reply = decltype(call(settings));
  if (const absl::Status shape = CheckShape(rows); !shape.ok()) return shape;
  if (rows.size() == 0) return call(settings);
  const size_t chunk =
      std::max<size_t>(1, std::min(max_rows, kChunkBytes / (rows.columns * sizeof(float))));
  if (rows.size() <= chunk) return QueryChunk(settings, rows, call);

  constexpr size_t kCallsInFlight = 3;  // So that the server works while bytes travel.
  typename Reply::value_type whole;
  std::deque<std::future<Reply>> in_flight;
  for (size_t sent = 0, joined = 0; joined < rows.size(); joined += chunk) {
    for (; sent < rows.size() && in_flight.size() < kCallsInFlight; sent += chunk) {
      const Rows part = rows.Slice(sent, std::min(sent + chunk, rows.size()));
      in_flight.push_back(
          std::async(std::launch::async, [&, part] { return QueryChunk(settings, part, call); }));
    }
    const absl::Status status = AppendReply(whole, in_flight.front().get(), joined);
    if (!status.ok()) return status;
    in_flight.pop_front();
  }
  return whole;
}

}  // namespace lowdim::client
