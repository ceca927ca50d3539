#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "core/base/status.h"

namespace lowdim::server {

// Raises the limit on open descriptors as far as is allowed, and returns it.
int RaiseDescriptorLimit();

// Accepts the connections of one address. gRPC's own loop stops for good when descriptors run out,
// and would leave none for files before that.
class Acceptor {
 public:
  struct Hooks {
    // Connections get only descriptors below this. Those that find none are closed at once.
    int descriptors = 0;
    std::function<void(int listener, int connection)> take;
    std::function<void(bool is_full)> on_change;
  };

  // `address` is HOST:PORT or unix:PATH.
  static StatusOr<std::unique_ptr<Acceptor>> Bind(const std::string& address);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  ~Acceptor();

  int port() const { return port_; }
  void Start(Hooks hooks);

 private:
  Acceptor() = default;

  Status BindUnix(const std::string& path, bool is_abstract);
  Status BindHost(const std::string& host, const std::string& port);
  Status BindNamed(const std::string& name, const std::string& port);
  void Loop();
  bool HasRoom() const;
  void AcceptFrom(int listener, bool is_full) const;

  std::vector<int> listeners_;
  std::string path_;  // It is empty unless this is a Unix socket.
  int port_ = 0;
  int stop_ = -1;  // This eventfd tells the thread to stop.
  Hooks hooks_;
  std::thread thread_;
};

}  // namespace lowdim::server
