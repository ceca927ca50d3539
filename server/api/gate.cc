#include "server/api/gate.h"

#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <random>

#include "server/errors.h"
#include "server/models/model_cache.h"
#include "server/monitoring/logging.h"

namespace lowdim::server {
namespace {

// The caller's ID is used only if it is fit to be sent back in a header.
std::string RequestIdOf(const Caller& caller) {
  constexpr size_t kMostBytes = 128;
  const std::string_view given = caller.request_id;
  if (!given.empty() && given.size() <= kMostBytes &&
      std::ranges::all_of(given, absl::ascii_isgraph)) {
    return std::string(given);
  }
  // A server's threads come and go, so they share one sequence.
  static std::atomic<uint64_t> next = uint64_t{std::random_device()()} << 32;
  return fmt::format("{:016x}", next++);
}

spdlog::level::level_enum LevelOf(const Status& status) {
  if (status.ok()) return spdlog::level::debug;
  if (absl::IsInternal(status) || absl::IsDataLoss(status)) return spdlog::level::err;
  return absl::IsUnavailable(status) ? spdlog::level::warn : spdlog::level::info;
}

void LogCall(const Caller& caller, const Status& status, double seconds) {
  const spdlog::level::level_enum level = LevelOf(status);
  if (!spdlog::should_log(level)) return;
  LogScope::Add("peer", caller.peer());
  LogScope::Add("code", absl::StatusCodeToString(status.code()));
  LogScope::Add("duration_ms", std::round(seconds * 1e6) / 1e3);
  const std::string message = status.ok() ? "answered" : Redacted(Message(status));
  spdlog::log(level, "{}", message.starts_with(kAboutFile) ? kAboutFile : message);
}

}  // namespace

// A caller that has its small reply must find its place free again.
size_t Admission::KeepOnly(const google::protobuf::Message& reply) {
  constexpr size_t kLargeBytes = 1 << 20;
  const uint64_t reserved = memory ? memory->bytes() : 0;
  const size_t reply_bytes = reserved < kLargeBytes ? 0 : reply.ByteSizeLong();
  if (reply_bytes < kLargeBytes) place.reset();
  if (memory) memory->Set(std::min(reserved, 2 * reply_bytes));
  return reply_bytes;
}

Gate::Gate(const Backend& backend, const Tokens& tokens, Metrics& metrics)
    : backend_(backend), tokens_(tokens), metrics_(metrics) {
  for (const Rpc& rpc : AllRpcs()) series_.push_back(metrics.ForRpc(rpc.method->name()));
}

Status Gate::Run(const Rpc& rpc, const Caller& caller, Admission& admission,
                 const std::function<Status(const Call&)>& handler) {
  const auto start = std::chrono::steady_clock::now();
  admission.request_id = RequestIdOf(caller);
  const Metrics::Rpc& series = series_.at(rpc.method->index());
  const LogScope scope;
  LogScope::Add("request_id", admission.request_id);
  LogScope::Add("method", series.method);

  metrics_.CallBegan(series);
  Status status = CatchExceptions([&] { return Admit(rpc, caller, admission, handler); });
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  metrics_.CallEnded(series, status.code(), time.count());
  LogCall(caller, status, time.count());
  return WithLocation(std::move(status), rpc.method->input_type());
}

// The token comes first, so that an unknown caller takes no place and learns no limit.
Status Gate::Admit(const Rpc& rpc, const Caller& caller, Admission& admission,
                   const std::function<Status(const Call&)>& handler) {
  LOWDIM_ASSIGN_OR_RETURN(const Access access, tokens_.Authenticate(caller.authorization));
  if (!access.name.empty()) LogScope::Add("caller", access.name);
  if (rpc.info().writes() && !access.can_write)
    return Error(StatusCode::kPermissionDenied, "this token is read-only");
  Reservation& memory = admission.memory.emplace(backend_.models.memory(), Holder::kCall);
  if (caller.receive) LOWDIM_RETURN_IF_ERROR(caller.receive(memory));
  LOWDIM_RETURN_IF_ERROR(AsOverload(TakePlace(rpc, access, admission)));
  if (!backend_.takes_calls)
    return Error(StatusCode::kUnavailable, "this replica only runs jobs (--role); call another");
  return handler({access, memory, caller.check_stop});
}

Status Gate::TakePlace(const Rpc& rpc, const Access& access, Admission& admission) {
  const Limit& limit = rpc.lasts_long() ? backend_.limits.streams : backend_.limits.calls;
  const std::lock_guard lock(mutex_);
  InFlight& calls = rpc.lasts_long() ? long_calls_ : short_calls_;
  LOWDIM_RETURN_IF_ERROR(limit.Check(calls.all + 1, "the number of calls in flight"));
  size_t& own = calls.by_token[access.name];
  if (access.has_other_tokens)
    LOWDIM_RETURN_IF_ERROR(limit.CheckShare(own, calls.all, "calls in flight"));
  ++own;
  ++calls.all;
  admission.place = {&own, [this, &calls](size_t* count) {
                       const std::lock_guard leaving(mutex_);
                       --*count;
                       --calls.all;
                     }};
  return OkStatus();
}

}  // namespace lowdim::server
