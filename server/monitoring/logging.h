#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace lowdim::server {

// Sends spdlog's, gRPC's and Protocol Buffers' messages to standard error, one a line. `format` is
// "text" or "json".
void StartLogging(const std::string& level, const std::string& format);

// While this lives, each line that its thread logs carries its fields. Scopes do not nest.
class LogScope {
 public:
  using Value = std::variant<std::string, double>;
  using Fields = std::vector<std::pair<const char*, Value>>;

  LogScope();
  ~LogScope();
  LogScope(const LogScope&) = delete;
  LogScope& operator=(const LogScope&) = delete;

  // Adds a field to the thread's scope, if it has one. A text may be a user's.
  static void Add(const char* key, Value value);

 private:
  Fields fields_;
};

}  // namespace lowdim::server
