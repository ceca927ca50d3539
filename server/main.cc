#include <absl/synchronization/mutex.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <thread>

#include "server/admin/commands.h"
#include "server/monitoring/logging.h"
#include "server/options.h"
#include "server/server.h"

namespace lowdim::server {
namespace {

sigset_t AwaitedSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  return signals;
}

// A handler would not do, because METIS replaces SIGTERM's while it runs. So every thread blocks
// these signals, and main waits for them. OpenBLAS starts threads as it loads, and they inherit the
// mask only if it is set before any library's constructor runs.
void BlockAwaitedSignals(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  const sigset_t signals = AwaitedSignals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}
[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeLibraries = &BlockAwaitedSignals;

void SignalAtEndOfInput() {
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) continue;
  kill(getpid(), SIGTERM);
}

void WaitForStop(Server& server) {
  const sigset_t signals = AwaitedSignals();
  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;) {
    if (const Status status = server.ReloadTokens(); !status.ok()) {
      spdlog::error("kept the old tokens: {}", Message(status));
    }
  }
}

int Serve(const Options& options) {
  // Debian's Abseil is built to record every lock that gRPC takes in one global graph.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  const StatusOr<std::unique_ptr<Server>> server = Server::Start(options);
  if (!server.ok()) {
    spdlog::set_level(spdlog::level::err);  // Even "off" does not hide why it ends.
    spdlog::error("{}", Message(server.status()));
    return EXIT_FAILURE;
  }
  spdlog::info("listening on {}", (*server)->address());
  if (options.stop_with_stdin) std::thread(SignalAtEndOfInput).detach();

  WaitForStop(**server);
  spdlog::info("stopping");
  const bool idle = (*server)->Stop();
  spdlog::info("stopped");
  // A fit inside METIS cannot be interrupted. Its job is queued again, so nothing is lost.
  if (!idle) std::_Exit(EXIT_SUCCESS);
  return EXIT_SUCCESS;
}

int Run(const Options& options) {
  StartLogging(options.log_level, options.log_format);
  std::signal(SIGPIPE, SIG_IGN);
  if (options.command == Command::kServe) return Serve(options);
  const sigset_t signals = AwaitedSignals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return RunCommand(options);
}

}  // namespace
}  // namespace lowdim::server

int main(int argc, char** argv) {
  try {
    const auto parsed = lowdim::server::ParseOptions(argc, argv);
    if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
    return lowdim::server::Run(std::get<lowdim::server::Options>(parsed));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lowdim-server: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
