#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/status.h"
#include "server/memory/process.h"

namespace lowdim::server {

// A bound on what a request may ask for, and the flag that moves it.
struct Limit {
  std::string_view flag;
  uint64_t value;
  // It is INVALID_ARGUMENT where the request is at fault, RESOURCE_EXHAUSTED where size or load is.
  StatusCode code = StatusCode::kInvalidArgument;

  // `what` names the amount, as in "spec.dim" or "the number of rows".
  Status Check(uint64_t amount, std::string_view what) const {
    if (amount <= value) return OkStatus();
    return Error(code, "{} is {}; this server allows at most {} ({})", what, amount, value, flag);
  }

  // Shares the limit among tokens. A token that holds `own` of the `taken` places may take another
  // while it holds fewer than are free. So it gets half at most, the next token half of the rest,
  // and so on.
  Status CheckShare(uint64_t own, uint64_t taken, std::string_view what) const {
    if (own + taken < value) return OkStatus();
    return Error(code, "this token has {} {}, and the other places are for other tokens ({})", own,
                 what, flag);
  }
};

struct Limits {
  static constexpr StatusCode kExhausted = StatusCode::kResourceExhausted;

  Limit message_bytes{"--max-message-bytes", 32 << 20, kExhausted};
  Limit message_parts{"--max-message-parts", 1'000'000, kExhausted};
  Limit query_rows{"--max-query-rows", 100'000, kExhausted};
  Limit fit_rows{"--max-fit-rows", 10'000'000, kExhausted};
  Limit fit_bytes{"--max-fit-bytes", uint64_t{4} << 30, kExhausted};
  Limit import_bytes{"--max-import-bytes", uint64_t{16} << 30, kExhausted};
  Limit memory{"--memory-limit", AllowedBytes() / 2, kExhausted};
  Limit features{"--max-features", 1 << 20};
  Limit dim{"--max-dim", 512};
  Limit neighbors{"--max-neighbors", 512};
  Limit bits{"--max-bits", 1024};
  Limit text_bytes{"--max-text-bytes", 1 << 20};
  Limit image_pixels{"--max-image-pixels", 64'000'000};
  Limit filter_depth{"--max-filter-depth", 16};
  Limit filter_terms{"--max-filter-terms", 256};
  Limit top{"--max-top", 10'000};
  Limit id_bytes{"--max-id-bytes", 1024};
  Limit metadata_bytes{"--max-metadata-bytes", 65'536};
  Limit candidates{"--max-candidates", 256};
  Limit plot_points{"--max-plot-points", 500'000};
  Limit queued_jobs{"--max-queued-jobs", 64, kExhausted};
  Limit calls{"--max-calls", 256, kExhausted};
  Limit streams{"--max-streams", 128, kExhausted};
  Limit http_connections{"--max-http-connections", 1024, kExhausted};
  Limit upload_idle_seconds{"--max-upload-idle-seconds", 300, StatusCode::kDeadlineExceeded};
  Limit reply_idle_seconds{"--max-reply-idle-seconds", 30, StatusCode::kDeadlineExceeded};
};

inline Status NestedTooDeeply(const Limits& limits) {
  return InvalidArgument("the message is nested too deeply; a filter may have {} levels ({})",
                         limits.filter_depth.value, limits.filter_depth.flag);
}

inline Status WasIdle(const Limit& limit) {
  return Error(limit.code, "the caller was idle for {} s ({})", limit.value, limit.flag);
}

}  // namespace lowdim::server
