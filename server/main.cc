#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <exception>

#include "server/options.h"
#include "server/server.h"

namespace lowdim::server {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

// A handler would not do, because METIS replaces SIGTERM's while it runs. So every thread blocks
// these signals, and main waits for them. OpenBLAS starts threads as it loads, and they inherit the
// mask only if it is set before any library's constructor runs.
void BlockStopSignals(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  const sigset_t signals = StopSignals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}
[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeLibraries = &BlockStopSignals;

int Serve(const Options& options) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("lowdim"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(options.log_level));
  std::signal(SIGPIPE, SIG_IGN);

  const StatusOr<std::unique_ptr<Server>> server = Server::Start(options);
  if (!server.ok()) {
    fmt::print(stderr, "lowdim-server: {}\n", Message(server.status()));
    return EXIT_FAILURE;
  }
  spdlog::info("listening on {}", (*server)->address());

  const sigset_t signals = StopSignals();
  int received = 0;
  sigwait(&signals, &received);
  spdlog::info("stopping");
  const bool idle = (*server)->Stop();
  spdlog::info("stopped");
  // A fit inside METIS cannot be interrupted. Its job is queued again, so nothing is lost.
  if (!idle) std::_Exit(EXIT_SUCCESS);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace lowdim::server

int main(int argc, char** argv) {
  try {
    const auto parsed = lowdim::server::ParseOptions(argc, argv);
    if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
    return lowdim::server::Serve(std::get<lowdim::server::Options>(parsed));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lowdim-server: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
