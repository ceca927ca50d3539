#include "server/http/http_server.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/address.h"
#include "server/http/error_reply.h"

namespace lowdim::server {

StatusOr<std::unique_ptr<HttpServer>> HttpServer::Bind(const std::string& address,
                                                       std::shared_ptr<ssl_ctx_st> tls,
                                                       const Limits& limits, Handler handler) {
  std::unique_ptr<HttpServer> server(new HttpServer(limits, std::move(handler)));
  server->tls_ = std::move(tls);
  LOWDIM_ASSIGN_OR_RETURN(server->acceptor_, Acceptor::Bind(address));
  server->address_ = WithPort(address, server->acceptor_->port());
  return server;
}

void HttpServer::Open(int descriptors, size_t most_connections) {
  const auto take = [this, most_connections](int /*listener*/, int descriptor) {
    Take(descriptor, most_connections);
  };
  acceptor_->Start({descriptors, take, [](bool /*is_full*/) {}});
}

void HttpServer::Take(int descriptor, size_t most_connections) {
  auto connection = std::make_unique<Connection>(descriptor, tls_.get());
  const std::lock_guard lock(mutex_);
  if (!MakeRoom(most_connections)) return;
  Client& client = clients_.emplace_back(Client{std::move(connection)});
  try {
    client.thread = std::thread([this, &client] {
      const Status status = CatchExceptions([&] {
        Serve(*client.connection);
        return OkStatus();
      });
      if (!status.ok()) spdlog::error("closed an HTTP connection: {}", Redacted(Message(status)));
      const std::lock_guard leaving(mutex_);
      client.connection.reset();
      one_left_.notify_all();
    });
  } catch (const std::system_error&) {
    clients_.pop_back();  // The system has no thread to give.
  }
}

bool HttpServer::MakeRoom(size_t most_connections) {
  std::erase_if(clients_, [](Client& client) {
    if (client.connection == nullptr) client.thread.join();
    return client.connection == nullptr;
  });
  size_t open = 0;
  Client* longest_silent = nullptr;
  for (Client& client : clients_) {
    if (client.was_shed) continue;
    ++open;
    if (client.connection->has_call) continue;
    if (longest_silent == nullptr ||
        client.connection->last_heard.load() < longest_silent->connection->last_heard.load()) {
      longest_silent = &client;
    }
  }
  if (open < most_connections) return true;
  if (longest_silent == nullptr) return false;
  longest_silent->was_shed = true;
  longest_silent->connection->socket.Interrupt();
  return true;
}

void HttpServer::Serve(Connection& connection) const {
  // A client that has made a call may keep its connection longer than proxies keep theirs.
  constexpr uint64_t kFirstSeconds = 10;
  constexpr uint64_t kLaterSeconds = 75;
  constexpr uint64_t kLingerSeconds = 10;
  for (uint64_t patience = kFirstSeconds; !connection.must_close; patience = kLaterSeconds) {
    Exchange exchange(connection, limits_);
    const Status head = exchange.ReadHead(InSeconds(patience));
    if (absl::IsCancelled(head) || absl::IsDeadlineExceeded(head)) return;
    if (head.ok()) {
      handler_(exchange);
    } else {
      ReplyWithError(head, exchange);
    }
    connection.has_call = false;
    if (!exchange.has_ended()) {
      connection.socket.Abort();
      return;
    }
    if (!exchange.keeps_alive()) {
      connection.socket.Linger(InSeconds(connection.must_close ? 0 : kLingerSeconds));
      return;
    }
  }
}

void HttpServer::Close() {
  acceptor_.reset();
  const std::lock_guard lock(mutex_);
  for (const Client& client : clients_) {
    if (client.connection == nullptr) continue;
    client.connection->must_close = true;
    if (!client.connection->has_call) client.connection->socket.Interrupt();
  }
}

void HttpServer::Finish(Deadline deadline) {
  Close();
  {
    std::unique_lock lock(mutex_);
    const auto is_open = [](const Client& client) { return client.connection != nullptr; };
    one_left_.wait_until(lock, deadline, [&] { return std::ranges::none_of(clients_, is_open); });
    for (const Client& client : clients_) {
      if (is_open(client)) client.connection->socket.Interrupt();
    }
  }
  for (Client& client : clients_) client.thread.join();
  clients_.clear();
}

}  // namespace lowdim::server
