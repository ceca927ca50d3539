#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace lowdim::cli {

// Ends the command with a message for the user. Every error does, so the CLI throws them.
class Failure : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace lowdim::cli
