#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/http/socket.h"
#include "server/limits.h"

namespace lowdim::server {

// What lasts from one request of a connection to the next.
struct Connection {
  Connection(int descriptor, ssl_ctx_st* tls) : socket(descriptor, tls) {}

  Socket socket;
  std::string received;  // These bytes have not been parsed yet.
  // A connection with no call under way may be closed to make room, the longest silent one first.
  std::atomic<bool> has_call = false;
  std::atomic<Deadline> last_heard = std::chrono::steady_clock::now();
  std::atomic<bool> must_close = false;
};

// One request of HTTP/1.1, and its reply.
class Exchange {
 public:
  Exchange(Connection& connection, const Limits& limits);
  ~Exchange();

  // Reads the request line and the headers. INVALID_ARGUMENT or RESOURCE_EXHAUSTED deserves a
  // reply.
  Status ReadHead(Deadline deadline);

  std::string_view method() const { return method_; }
  // These two are still percent-encoded.
  std::string_view path() const { return path_; }
  std::string_view query() const { return query_; }
  // The values of a header that comes several times are joined by commas.
  std::string Header(const char* name) const;
  bool HasHeader(const char* name) const;
  std::optional<uint64_t> content_length() const { return content_length_; }

  // Returns how many bytes of the body it has read, which is 0 only at the end.
  StatusOr<size_t> ReadBody(std::span<char> bytes, Deadline deadline);

  // A reply is held back until it is large, or is flushed. Until then Begin may start it anew.
  void Begin(unsigned status, std::string_view media_type);
  // The header stays, even if the reply is begun anew. It must hold no line break.
  void AddHeader(std::string_view name, std::string_view value);
  Status Write(std::string_view bytes);
  Status Flush();
  Status End();
  bool has_sent() const { return has_sent_; }

  // Sends a whole reply.
  void Reply(unsigned status, std::string_view media_type, std::string_view body);

  // Says whether the reply was sent whole, and whether another request may follow it.
  bool has_ended() const { return has_ended_; }
  bool keeps_alive() const { return keeps_alive_; }

  Connection& connection() const { return connection_; }

 private:
  struct Parser;

  // Gives the parser what has arrived, or waits for more if it needs that.
  Status Advance(Deadline deadline);
  std::string HeadOfReply(bool is_whole);
  Status Send(bool is_last);

  Connection& connection_;
  const Limits& limits_;
  std::unique_ptr<Parser> parser_;
  std::string method_;
  std::string path_;
  std::string query_;
  std::optional<uint64_t> content_length_;
  bool awaits_continue_ = false;
  bool takes_chunks_ = false;
  bool keeps_alive_ = false;

  unsigned status_ = 0;
  std::string media_type_;
  std::string headers_;
  std::string held_;
  bool has_sent_ = false;
  bool has_ended_ = false;
};

}  // namespace lowdim::server
