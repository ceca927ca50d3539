#include "client/cli/output/messages.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

}  // namespace

Messages::Messages(bool quiet)
    : quiet_(quiet), shows_progress_(!quiet && isatty(STDERR_FILENO) != 0) {}

void Messages::Note(std::string_view text) {
  if (quiet_) return;
  ClearProgress();
  fmt::print(stderr, "{}\n", Printable(text));
}

void Messages::Warn(std::string_view text) {
  ClearProgress();
  fmt::print(stderr, "Warning: {}\n", Printable(text));
}

void Messages::ShowProgress(std::string_view activity, std::optional<double> fraction) {
  if (!shows_progress_) return;
  constexpr int kWidth = 30;
  std::string line = Printable(activity);
  if (fraction) {
    const double done = std::clamp(*fraction, 0.0, 1.0);
    line =
        fmt::format("[{:<{}}] {:3.0f}%  {}", std::string(static_cast<size_t>(done * kWidth), '#'),
                    kWidth, 100 * done, line);
  }
  if (line != progress_line_) fmt::print(stderr, "{}{}", kEraseLine, line);
  progress_line_ = line;
}

void Messages::ClearProgress() {
  if (!progress_line_.empty()) std::fputs(kEraseLine, stderr);
  progress_line_.clear();
}

}  // namespace lowdim::cli
