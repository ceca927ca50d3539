#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace lowdim::cli {

// A server for this one command, which only this process can call. It stops when this is destroyed,
// and also if this process is killed, since its standard input then ends.
class PrivateServer {
 public:
  // Returns once the server listens, or throws a Failure. `encoder_dir` may be empty.
  PrivateServer(const std::string& data_dir, const std::string& encoder_dir);
  PrivateServer(const PrivateServer&) = delete;
  PrivateServer& operator=(const PrivateServer&) = delete;
  ~PrivateServer() { Stop(); }

  const std::string& address() const { return address_; }
  const std::string& token() const { return token_; }

 private:
  // Returns why the server ended, or nothing once it listens.
  std::optional<std::string> TryToStart(const std::vector<std::string>& words);
  void Stop() const;

  const std::string address_;
  const std::string token_;
  pid_t process_ = 0;
  int input_ = -1;  // This is our end of the server's standard input.
  int log_ = -1;    // This file has no name, and holds what the server has printed.
};

}  // namespace lowdim::cli
