// Gives errors the typed details by which a client reacts to them (errors.proto).
#pragma once

#include <chrono>
#include <string_view>
#include <utility>

#include "core/base/status.h"
#include "proto/schema/errors.h"

namespace lowdim::server {

// Marks a refusal as caused by load, not size, so that clients retry. An OK status stays OK.
inline Status AsOverload(Status refusal) {
  if (refusal.ok()) return refusal;
  constexpr std::chrono::milliseconds kFirstDelay{10};
  return WithRetryDelay(WithReason(std::move(refusal), v1::ERROR_REASON_OVERLOADED), kFirstDelay);
}

// A message that begins so may hold a user's text outside quotes, so the log gets only this much.
inline constexpr std::string_view kAboutFile = "the file cannot be read";

inline Status CallerHasGone() { return absl::CancelledError("the caller has gone"); }

inline bool IsOverload(const Status& status) {
  return absl::IsResourceExhausted(status) && ReasonOf(status) == v1::ERROR_REASON_OVERLOADED;
}

// Makes an error of the disk, the catalog or the bucket.
template <typename... Args>
Status StoreError(StatusCode code, fmt::format_string<Args...> format, Args&&... args) {
  const Status error = Error(code, format, std::forward<Args>(args)...);
  if (absl::IsResourceExhausted(error)) return WithReason(error, v1::ERROR_REASON_STORAGE_FULL);
  return absl::IsUnavailable(error) ? WithReason(error, v1::ERROR_REASON_STORE_UNAVAILABLE) : error;
}

// Returns an error with the code and the typed details of `cause`, and a new message.
template <typename... Args>
Status Reworded(const Status& cause, fmt::format_string<Args...> format, Args&&... args) {
  return WithMessage(cause, fmt::format(format, std::forward<Args>(args)...));
}

// By our convention a message about one field begins with that field's path, as in "records[3].id
// is empty". This adds the path and the row as details, so that no client has to read the words. A
// path of one word counts only if `request` has such a field.
Status WithLocation(Status error, const google::protobuf::Descriptor* request = nullptr);

}  // namespace lowdim::server
