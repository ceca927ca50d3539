#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "server/limits.h"
#include "server/security/tls.h"
#include "server/security/tokens.h"
#include "server/store/options.h"

namespace lowdim::server {

enum class Command : uint8_t { kServe, kBackup, kRestore, kCheck };
enum class Role : uint8_t { kAll, kServe, kFit };

struct Options {
  Command command = Command::kServe;
  std::string backup_dir;
  std::string listen = "127.0.0.1:50051";
  std::string http_listen;  // If it is empty, HTTP is not served.
  std::vector<std::string> http_origins;
  StoreOptions store;
  std::string encoder_dir;  // If it is empty, there are no encoders.
  Role role = Role::kAll;
  bool insecure = false;
  TlsOptions tls;
  TokenOptions tokens;
  std::string health_listen;   // If it is empty, there is no separate health port.
  std::string metrics_listen;  // If it is empty, metrics are not served.
  bool stop_with_stdin = false;
  bool cancel_jobs_on_stop = false;
  size_t threads = AllowedCores();
  std::string simd;  // If it is empty, the best that the CPU has is used.
  int drain_seconds = 10;
  uint64_t compact_after = 10'000;
  std::string log_level = "info";
  std::string log_format = "text";
  Limits limits;
};

// Returns the options from the command line and the environment, or the status to exit with after
// help or an error was printed.
std::variant<Options, int> ParseOptions(int argc, const char* const* argv);

}  // namespace lowdim::server
