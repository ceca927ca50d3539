#pragma once

#include <cstddef>
#include <string>
#include <variant>

#include "core/base/thread_pool.h"
#include "server/limits.h"
#include "server/security/tls.h"
#include "server/security/tokens.h"

namespace lowdim::server {

struct Options {
  std::string listen = "127.0.0.1:50051";
  std::string data_dir = "lowdim-data";
  bool insecure = false;
  TlsOptions tls;
  TokenOptions tokens;
  std::string health_listen;   // Empty for none.
  std::string metrics_listen;  // Likewise.
  bool stop_with_stdin = false;
  size_t threads = AvailableCores();
  std::string simd;  // Empty for the best that the CPU has.
  int drain_seconds = 10;
  uint64_t compact_after = 10'000;
  std::string log_level = "info";
  std::string log_format = "text";
  Limits limits;
};

// The options from the command line and the environment, or the status to exit with after help or
// an error was printed.
std::variant<Options, int> ParseOptions(int argc, const char* const* argv);

}  // namespace lowdim::server
