#include "client/cli/private_server.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <thread>
#include <vector>

#include "client/cli/failure.h"

namespace lowdim::cli {
namespace {

[[noreturn]] void FailToStart(int error) {
  throw Failure("cannot start lowdim-server for --data-dir: {}",
                std::generic_category().message(error));
}

std::string RandomWord() {
  std::string bytes(16, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) FailToStart(errno);
  return absl::BytesToHexString(bytes);
}

// The variables for limits and threads apply. The others are meant for another server.
std::vector<std::string> EnvironmentWith(const std::string& token) {
  constexpr auto kKept = std::to_array<std::string_view>(
      {"LOWDIM_MAX_",
       "LOWDIM_MEMORY_LIMIT=", "LOWDIM_THREADS=", "LOWDIM_SIMD=", "LOWDIM_ENCODER_DIR="});
  std::vector<std::string> variables = {"LOWDIM_TOKEN=" + token};
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto is_kept = [&](std::string_view start) { return variable.starts_with(start); };
    if (!variable.starts_with("LOWDIM_") || std::ranges::any_of(kKept, is_kept))
      variables.emplace_back(variable);
  }
  return variables;
}

std::vector<char*> PointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Returns an error number, or 0. In a session of its own, the server gets no Ctrl-C of the
// terminal.
int Spawn(std::vector<std::string> words, std::vector<std::string> variables, int input, int log,
          pid_t& process) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawn(&process, words[0].c_str(), &files, &attributes,
                                PointersTo(words).data(), PointersTo(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

// An abstract socket leaves no file behind. Any user could connect to it, hence the token.
PrivateServer::PrivateServer(const std::string& data_dir, const std::string& encoder_dir)
    : address_("unix-abstract:lowdim-" + RandomWord()), token_(RandomWord()) {
  std::vector<std::string> words = {
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("lowdim-server"),
      "--stop-with-stdin",
      "--cancel-jobs-on-stop",
      "--drain-seconds=1",
      "--listen=" + address_,
      "--data-dir=" + data_dir};
  if (!encoder_dir.empty()) words.push_back("--encoder-dir=" + encoder_dir);
  // The server of the command before may still be stopping.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (const std::optional<std::string> reason = TryToStart(words)) {
    Stop();
    const bool is_busy = reason->starts_with("another server is using");
    if (!is_busy || std::chrono::steady_clock::now() >= deadline) {
      throw Failure("the server for --data-dir did not start: {}{}", *reason,
                    is_busy ? "; call that one with --server, or wait until it ends" : "");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

std::optional<std::string> PrivateServer::TryToStart(const std::vector<std::string>& words) {
  std::array<int, 2> ends = {};
  log_ = memfd_create("log", MFD_CLOEXEC);
  if (log_ < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) FailToStart(errno);
  input_ = ends[1];
  const int error = Spawn(words, EnvironmentWith(token_), ends[0], log_, process_);
  close(ends[0]);
  if (error != 0) return words[0] + ": " + std::generic_category().message(error);
  while (true) {
    const bool has_ended = waitpid(process_, nullptr, WNOHANG) != 0;
    std::string log(std::max<off_t>(0, lseek(log_, 0, SEEK_END)), '\0');
    log.resize(std::max<ssize_t>(0, pread(log_, log.data(), log.size(), 0)));
    if (has_ended) {
      process_ = 0;
      // A line of the log begins with its time and its level.
      constexpr std::string_view kLevel = " error ";
      if (const size_t last = log.rfind(kLevel); last != std::string::npos)
        log.erase(0, last + kLevel.size());
      return std::string(absl::StripAsciiWhitespace(log));
    }
    if (log.find("listening on " + address_) != std::string::npos) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void PrivateServer::Stop() const {
  close(input_);
  if (process_ != 0) waitpid(process_, nullptr, 0);
  close(log_);
}

}  // namespace lowdim::cli
