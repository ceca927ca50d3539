#include "server/http/body.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "server/http/error_reply.h"

namespace lowdim::server {
namespace {

constexpr size_t kMebibyte = 1 << 20;
constexpr const char* kSizeOfBody = "the body's size in bytes";

std::string MediaTypeOf(const Exchange& exchange) {
  const std::string header = exchange.Header("Content-Type");
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(header.substr(0, header.find(';'))));
}

// If they are told no type, curl calls a body a form, and fetch calls it plain text.
Body::Format FormatOf(const std::string& type, const Route& route, std::string_view query) {
  const std::string parameters = "&" + std::string(query);
  const bool is_named =
      absl::StrContains(parameters, "&fileName=") || absl::StrContains(parameters, "&file_name=");
  if (route.takes_file() || (is_named && route.takes_rows())) return Body::Format::kFile;
  if (type.empty() || type == kJsonType || type == "application/x-www-form-urlencoded" ||
      type == "text/plain") {
    return Body::Format::kJson;
  }
  const bool is_lines = type == kLinesType || type == "application/jsonl" ||
                        type == "application/jsonlines" || type == "application/x-jsonlines";
  return is_lines ? Body::Format::kJsonLines : Body::Format::kFile;
}

}  // namespace

Body::Body(Exchange& exchange, const Route& route, const Limits& limits)
    : exchange_(exchange),
      media_type_(MediaTypeOf(exchange)),
      format_(FormatOf(media_type_, route, exchange.query())),
      streams_(route.rpc->method->client_streaming() && format_ != Format::kJson),
      size_limit_(route.takes_file() ? limits.import_bytes
                  : streams_         ? limits.fit_bytes
                                     : limits.message_bytes),
      patience_(streams_ ? limits.upload_idle_seconds : limits.reply_idle_seconds) {}

std::string Body::charset() const {
  const std::string header = absl::AsciiStrToLower(exchange_.Header("Content-Type"));
  const std::vector<std::string> words =
      absl::StrSplit(header, absl::ByAnyChar("; =\""), absl::SkipEmpty());
  const auto key = std::ranges::find(words, "charset");
  // UTF-8 is the default anyway, and the readers then name the line of a wrong byte.
  return words.end() - key < 2 || key[1] == "utf-8" ? "" : key[1];
}

Status Body::Receive(Reservation& memory, WaitingRoom& room) {
  if (const std::string coding = exchange_.Header("Content-Encoding");
      !coding.empty() && coding != "identity") {
    return InvalidArgument("the body has a Content-Encoding; send it uncompressed");
  }
  if (media_type_.starts_with("multipart/"))
    return InvalidArgument(
        "the body is a form; send the file itself, as curl's --data-binary does");
  const std::optional<uint64_t> length = exchange_.content_length();
  LOWDIM_RETURN_IF_ERROR(size_limit_.Check(length.value_or(0), kSizeOfBody));
  deadline_ = InSeconds(patience_.value);
  WaitingRoom::Seat seat(room, exchange_.connection().socket);
  const uint64_t base = memory.bytes();
  const size_t piece = std::clamp<uint64_t>(length.value_or(kMebibyte), 1, 16 << 10);
  for (size_t got = 1; got > 0 && !(streams_ && received_.size() >= kMebibyte);) {
    const size_t kept = received_.size();
    LOWDIM_RETURN_IF_ERROR(seat.GrowTo(2 * kept));
    if (kept + piece > received_.capacity())
      LOWDIM_RETURN_IF_ERROR(memory.GrowTo(base + 2 * (kept + piece)));
    received_.resize(kept + piece);
    LOWDIM_ASSIGN_OR_RETURN(got, ReadMore(std::span(received_).subspan(kept)));
    received_.resize(kept + got);
  }
  return OkStatus();
}

StatusOr<size_t> Body::Read(std::span<char> bytes) {
  if (received().empty()) return ReadMore(bytes);
  const size_t got = received().copy(bytes.data(), bytes.size());
  read_ += got;
  return got;
}

// A stream may be as slow as its source. A message has the time for each MiB, so that a trickle
// cannot hold its memory for ever.
StatusOr<size_t> Body::ReadMore(std::span<char> bytes) {
  if (streams_) deadline_ = InSeconds(patience_.value);
  StatusOr<size_t> got = exchange_.ReadBody(bytes, deadline_);
  if (!got.ok()) return absl::IsDeadlineExceeded(got.status()) ? WasIdle(patience_) : got.status();
  if (size_ / kMebibyte != (size_ + *got) / kMebibyte) deadline_ = InSeconds(patience_.value);
  size_ += *got;
  LOWDIM_RETURN_IF_ERROR(size_limit_.Check(size_, "the body's size in bytes so far"));
  return got;
}

}  // namespace lowdim::server
