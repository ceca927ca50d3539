#include "server/api/call.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <thread>

namespace lowdim::server {

grpc::Status CallGate::Run(std::string_view method, const std::function<Status()>& handler) {
  const auto start = std::chrono::steady_clock::now();
  const size_t calls = ++in_flight_;
  const Status status = CatchExceptions([&] {
    LOWDIM_RETURN_IF_ERROR(limit_.Check(calls, "the number of calls in flight"));
    return handler();
  });
  --in_flight_;

  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (status.ok()) {
    spdlog::debug("{}: OK in {:.2f} ms", method, time.count());
    return grpc::Status::OK;
  }
  const bool our_fault = absl::IsInternal(status) || absl::IsDataLoss(status);
  spdlog::log(our_fault ? spdlog::level::err : spdlog::level::info, "{}: {}", method,
              status.ToString());
  return {static_cast<grpc::StatusCode>(status.code()), Message(status)};
}

Context::StopCheck StopCheckFor(const grpc::ServerContext& context) {
  return [&context, deadline = context.deadline(), handler = std::this_thread::get_id()] {
    if (std::chrono::system_clock::now() >= deadline) {
      return Error(StatusCode::kDeadlineExceeded, "the deadline has passed");
    }
    // IsCancelled polls the call's queue, which few threads may do at once. One is enough.
    if (std::this_thread::get_id() == handler && context.IsCancelled()) {
      return Error(StatusCode::kCancelled, "the caller has gone");
    }
    return OkStatus();
  };
}

}  // namespace lowdim::server
