#include "server/http/error_reply.h"

#include "server/errors.h"
#include "server/http/json_writer.h"

namespace lowdim::server {
namespace {

unsigned HttpStatusOf(const Status& error) {
  switch (error.code()) {
    case StatusCode::kInvalidArgument:
    case StatusCode::kFailedPrecondition:
    case StatusCode::kOutOfRange:
      return 400;
    case StatusCode::kUnauthenticated:
      return 401;
    case StatusCode::kPermissionDenied:
      return 403;
    case StatusCode::kNotFound:
      return 404;
    case StatusCode::kDeadlineExceeded:
      return 408;  // A call has no deadline but for its caller's idleness.
    case StatusCode::kAlreadyExists:
    case StatusCode::kAborted:
      return 409;
    case StatusCode::kResourceExhausted:
      if (IsOverload(error)) return 429;
      return ReasonOf(error) == v1::ERROR_REASON_STORAGE_FULL ? 507 : 413;
    case StatusCode::kUnimplemented:
      return 501;
    case StatusCode::kCancelled:  // Only a server that stops has anyone left to tell.
    case StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

std::string JsonOfError(const Status& error) {
  v1::RpcStatus status;
  status.ParseFromString(EncodeDetails(WithMessage(error, "")));
  status.set_message(Message(error));  // It might not be UTF-8, which parsing would refuse.
  return JsonOf(status);
}

void ReplyWithError(const Status& error, Exchange& exchange, unsigned status) {
  if (absl::IsUnauthenticated(error)) exchange.AddHeader("WWW-Authenticate", "Bearer");
  if (const auto delay = RetryDelayOf(error)) {
    exchange.AddHeader("Retry-After",
                       std::to_string(std::chrono::ceil<std::chrono::seconds>(*delay).count()));
  }
  exchange.Reply(status == 0 ? HttpStatusOf(error) : status, kJsonType, JsonOfError(error) + '\n');
}

}  // namespace lowdim::server
