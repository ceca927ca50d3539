// Kinds of flag, and the groups of flags that several commands share.
#pragma once

#include <absl/strings/numbers.h>

#include <CLI/CLI.hpp>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/commands/commands.h"
#include "client/cli/text.h"
#include "client/cpp/client.h"

namespace lowdim::cli {

template <typename T>
using Choices = std::vector<std::pair<std::string, T>>;

// A flag that takes one of some words, in any letter case, and passes its meaning to `set`.
template <typename T, typename Set>
CLI::Option* AddChoice(CLI::App& app, const std::string& flag, const Choices<T>& choices, Set set,
                       const std::string& help) {
  std::string words;
  for (const auto& [word, meaning] : choices) words += (words.empty() ? "" : "|") + word;
  const auto choose = [=](const std::string& given) {
    for (const auto& [word, meaning] : choices) {
      if (EqualsIgnoringCase(word, given)) return set(meaning);
    }
    throw CLI::ValidationError(flag, Quoted(given) + " is not one of " + words);
  };
  return app.add_option_function<std::string>(flag, choose, help)->type_name(words);
}

// CLI11 would read 010 as octal, and wrap -1 around.
template <typename T = uint32_t, typename Set>
CLI::Option* AddCount(CLI::App& app, const std::string& flag, Set set, const std::string& help) {
  const auto parse = [=](const std::string& given) {
    T value = 0;
    if (!absl::SimpleAtoi(given, &value)) {
      throw CLI::ValidationError(flag, Quoted(given) + " is not a count");
    }
    set(value);
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

// For text that goes into a request.
inline std::string MustBeUtf8(const std::string& given) {
  return IsUtf8(given) ? "" : "it must be UTF-8";
}

void AddConnection(CLI::App& app, std::string& address, client::ClientOptions& options);
void AddInput(CLI::App& app, InputOptions& input);
void AddSpec(CLI::App& app, SpecOptions& options);

inline void Group(const std::string& name, const std::vector<CLI::Option*>& options) {
  for (CLI::Option* option : options) option->group(name);
}

void AddMethodFlags(CLI::App& app, SpecOptions& options);

}  // namespace lowdim::cli
