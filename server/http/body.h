#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "server/http/exchange.h"
#include "server/http/routes.h"
#include "server/http/waiting_room.h"
#include "server/memory/account.h"

namespace lowdim::server {

// The body of a call. An upload of rows or of a model streams. Any other body is one message, and
// is received whole.
class Body {
 public:
  enum class Format : uint8_t { kJson, kJsonLines, kFile };

  Body(Exchange& exchange, const Route& route, const Limits& limits);

  Format format() const { return format_; }
  const std::string& media_type() const { return media_type_; }

  // Returns the encoding that the Content-Type names, or nothing.
  std::string charset() const;

  // Receives all of a message, or the start of a stream. Memory is reserved as the bytes come.
  Status Receive(Reservation& memory, WaitingRoom& room);
  // Returns what Receive got, less what has been read.
  std::string_view received() const { return std::string_view(received_).substr(read_); }

  // Returns how many bytes it has read, which is 0 only at the end.
  StatusOr<size_t> Read(std::span<char> bytes);
  // Frees what Receive got.
  void Release() {
    std::string().swap(received_);
    read_ = 0;
  }

 private:
  StatusOr<size_t> ReadMore(std::span<char> bytes);

  Exchange& exchange_;
  const std::string media_type_;
  const Format format_;
  const bool streams_;
  const Limit& size_limit_;
  const Limit& patience_;
  Deadline deadline_;
  uint64_t size_ = 0;
  std::string received_;
  size_t read_ = 0;
};

}  // namespace lowdim::server
