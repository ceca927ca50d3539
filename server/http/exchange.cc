#include "server/http/exchange.h"

#include <absl/strings/match.h>

#include <utility>  // Boost 1.74 uses this without including it.
// clang-format off
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
// clang-format on

namespace lowdim::server {

namespace http = boost::beast::http;

namespace {

constexpr size_t kMostHeadBytes = 64 << 10;
constexpr size_t kPieceOfReply = 256 << 10;

Status HeadIsTooLarge() {
  return Error(StatusCode::kResourceExhausted, "the request's URL and headers pass {} KiB",
               kMostHeadBytes >> 10);
}

}  // namespace

struct Exchange::Parser : http::request_parser<http::buffer_body> {};

Exchange::Exchange(Connection& connection, const Limits& limits)
    : connection_(connection), limits_(limits), parser_(std::make_unique<Parser>()) {
  parser_->header_limit(kMostHeadBytes - 1);
  parser_->body_limit(UINT64_MAX);  // Each call has a limit of its own.
}

Exchange::~Exchange() = default;

Status Exchange::Advance(Deadline deadline) {
  std::string& received = connection_.received;
  if (!received.empty()) {
    boost::beast::error_code error;
    received.erase(0, parser_->put(boost::asio::buffer(received), error));
    if (!error || error == http::error::need_buffer) return OkStatus();
    if (error == http::error::header_limit) return HeadIsTooLarge();
    if (error != http::error::need_more)
      return InvalidArgument("this is not HTTP/1.1: {}", error.message());
    if (received.size() > kMostHeadBytes) return HeadIsTooLarge();
  }
  constexpr size_t kReadBytes = 16 << 10;
  const size_t kept = received.size();
  received.resize(kept + kReadBytes);
  const StatusOr<size_t> got =
      connection_.socket.Receive(std::span(received).subspan(kept), deadline);
  received.resize(kept + got.value_or(0));
  connection_.last_heard = std::chrono::steady_clock::now();
  return got.status();
}

Status Exchange::ReadHead(Deadline deadline) {
  while (!parser_->is_header_done()) LOWDIM_RETURN_IF_ERROR(Advance(deadline));
  const auto& request = parser_->get();
  // The parser would take such a body for the next request.
  if (HasHeader("Transfer-Encoding") &&
      !(parser_->chunked() && absl::EqualsIgnoreCase(Header("Transfer-Encoding"), "chunked"))) {
    return InvalidArgument("the only Transfer-Encoding is chunked");
  }
  method_ = std::string(request.method_string());
  path_ = std::string(request.target());
  if (const size_t mark = path_.find('?'); mark != std::string::npos) {
    query_ = path_.substr(mark + 1);
    path_.resize(mark);
  }
  if (const auto length = parser_->content_length()) content_length_ = *length;
  takes_chunks_ = request.version() >= 11;
  keeps_alive_ = takes_chunks_ && request.keep_alive();
  awaits_continue_ = takes_chunks_ && absl::EqualsIgnoreCase(Header("Expect"), "100-continue");
  return OkStatus();
}

std::string Exchange::Header(const char* name) const {
  std::string joined;
  for (auto [field, end] = parser_->get().equal_range(name); field != end; ++field)
    joined.append(joined.empty() ? "" : ", ").append(field->value().data(), field->value().size());
  return joined;
}

bool Exchange::HasHeader(const char* name) const { return parser_->get().count(name) > 0; }

StatusOr<size_t> Exchange::ReadBody(std::span<char> bytes, Deadline deadline) {
  if (!parser_->is_done() && std::exchange(awaits_continue_, false))
    LOWDIM_RETURN_IF_ERROR(connection_.socket.Send("HTTP/1.1 100 Continue\r\n\r\n", deadline));
  auto& body = parser_->get().body();
  body.data = bytes.data();
  body.size = bytes.size();
  while (!parser_->is_done() && body.size == bytes.size())
    LOWDIM_RETURN_IF_ERROR(Advance(deadline));
  return bytes.size() - body.size;
}

void Exchange::Begin(unsigned status, std::string_view media_type) {
  status_ = status;
  media_type_ = media_type;
  held_.clear();
}

void Exchange::AddHeader(std::string_view name, std::string_view value) {
  headers_.append(name).append(": ").append(value).append("\r\n");
}

Status Exchange::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (held_.size() == kPieceOfReply) LOWDIM_RETURN_IF_ERROR(Flush());
    const std::string_view piece = bytes.substr(0, kPieceOfReply - held_.size());
    held_ += piece;
    bytes.remove_prefix(piece.size());
  }
  return OkStatus();
}

Status Exchange::Flush() { return held_.empty() ? OkStatus() : Send(false); }

Status Exchange::End() {
  LOWDIM_RETURN_IF_ERROR(Send(true));
  has_ended_ = true;
  return OkStatus();
}

void Exchange::Reply(unsigned status, std::string_view media_type, std::string_view body) {
  Begin(status, media_type);
  held_ = body;
  End().IgnoreError();  // There is nobody left to tell.
}

std::string Exchange::HeadOfReply(bool is_whole) {
  // An unread body stands between this request and the next.
  keeps_alive_ = keeps_alive_ && parser_->is_done() && !connection_.must_close;
  takes_chunks_ = takes_chunks_ && !is_whole;
  if (!keeps_alive_) AddHeader("Connection", "close");
  if (is_whole) AddHeader("Content-Length", std::to_string(held_.size()));
  if (takes_chunks_) AddHeader("Transfer-Encoding", "chunked");
  AddHeader("Content-Type", media_type_);
  AddHeader("X-Content-Type-Options", "nosniff");
  AddHeader("Cache-Control", "no-store");
  return fmt::format("HTTP/1.1 {} {}\r\n{}\r\n", status_,
                     std::string(http::obsolete_reason(http::int_to_status(status_))), headers_);
}

Status Exchange::Send(bool is_last) {
  std::string bytes = std::exchange(has_sent_, true) ? "" : HeadOfReply(is_last);
  if (method_ != "HEAD") {
    if (!takes_chunks_) bytes += held_;
    if (takes_chunks_ && !held_.empty())
      bytes += fmt::format("{:x}\r\n{}\r\n", held_.size(), held_);
    if (takes_chunks_ && is_last) bytes += "0\r\n\r\n";
  }
  held_.clear();
  const Limit& patience = limits_.reply_idle_seconds;
  Status status = connection_.socket.Send(bytes, InSeconds(patience.value));
  if (status.ok()) return status;
  connection_.socket.Interrupt();  // Nothing may follow a part of a piece.
  return absl::IsDeadlineExceeded(status) ? WasIdle(patience) : status;
}

}  // namespace lowdim::server
