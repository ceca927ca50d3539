#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "server/acceptor.h"
#include "server/http/exchange.h"

namespace lowdim::server {

// Serves HTTP/1.1 with a thread for each connection, since handlers block. A connection that stalls
// is closed after a few seconds, or at once if a new one needs its place.
class HttpServer {
 public:
  // It is called from many threads, and replies unless the connection breaks.
  using Handler = std::function<void(Exchange&)>;

  // `tls` may be null.
  static StatusOr<std::unique_ptr<HttpServer>> Bind(const std::string& address,
                                                    std::shared_ptr<ssl_ctx_st> tls,
                                                    const Limits& limits, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer() { Finish({}); }

  // It has the port that was actually bound.
  const std::string& address() const { return address_; }

  // Begins to accept connections. `descriptors` is as in Acceptor::Hooks.
  void Open(int descriptors, size_t most_connections);
  // Accepts no more connections, and closes each once its call has ended.
  void Close();
  // Closes, waits for the calls until the deadline, and then cancels those that are left.
  void Finish(Deadline deadline);

 private:
  struct Client {
    std::unique_ptr<Connection> connection;  // It is null once the thread has nothing left to do.
    bool was_shed = false;
    std::thread thread;
  };

  HttpServer(const Limits& limits, Handler handler)
      : limits_(limits), handler_(std::move(handler)) {}

  void Take(int descriptor, size_t most_connections);
  bool MakeRoom(size_t most_connections);
  void Serve(Connection& connection) const;

  const Limits& limits_;
  const Handler handler_;
  std::shared_ptr<ssl_ctx_st> tls_;
  std::string address_;
  std::unique_ptr<Acceptor> acceptor_;
  std::mutex mutex_;  // Guards clients_.
  std::condition_variable one_left_;
  std::list<Client> clients_;
};

}  // namespace lowdim::server
