// Kinds of flag, and the groups of flags that several commands share.
#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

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

template <typename T>
std::string WordsOf(const Choices<T>& choices) {
  std::string words;
  for (const auto& [word, meaning] : choices) words += (words.empty() ? "" : "|") + word;
  return words;
}

// In any letter case, and with _ for -.
template <typename T>
T Choose(const std::string& flag, const std::string& given, const Choices<T>& choices) {
  for (const auto& [word, meaning] : choices) {
    if (EqualsIgnoringCase(word, absl::StrReplaceAll(given, {{"_", "-"}}))) return meaning;
  }
  throw CLI::ValidationError(flag, Quoted(given) + " is not one of " + WordsOf(choices));
}

// A flag that takes one of some words, and passes its meaning to `set`.
template <typename T, typename Set>
CLI::Option* AddChoice(CLI::App& app, const std::string& flag, const Choices<T>& choices, Set set,
                       const std::string& help) {
  const auto choose = [=](const std::string& given) { set(Choose(flag, given, choices)); };
  return app.add_option_function<std::string>(flag, choose, help)->type_name(WordsOf(choices));
}

// CLI11 would read 010 as octal, and wrap -1 around.
template <typename T>
T ParseCount(const std::string& flag, const std::string& given) {
  if (T value = 0; absl::SimpleAtoi(given, &value)) return value;
  throw CLI::ValidationError(flag, Quoted(given) + " is not a count");
}

template <typename T = uint32_t, typename Set>
CLI::Option* AddCount(CLI::App& app, const std::string& flag, Set set, const std::string& help) {
  const auto parse = [=](const std::string& given) { set(ParseCount<T>(flag, given)); };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

template <typename Set, typename Automate>
CLI::Option* AddCountOrAuto(CLI::App& app, const std::string& flag, Set set, Automate automate,
                            const std::string& help) {
  const auto parse = [=](const std::string& given) {
    EqualsIgnoringCase(given, "auto") ? automate() : set(ParseCount<uint32_t>(flag, given));
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("N|auto");
}

// One number stands for a square.
template <typename Set>
CLI::Option* AddSize(CLI::App& app, const std::string& flag, Set set, const std::string& help) {
  const auto parse = [=](const std::string& given) {
    const std::vector<std::string> sides = absl::StrSplit(given, absl::ByAnyChar("xX"));
    uint32_t width = 0;
    uint32_t height = 0;
    if (sides.size() > 2 || !absl::SimpleAtoi(sides.front(), &width) ||
        !absl::SimpleAtoi(sides.back(), &height)) {
      throw CLI::ValidationError(flag, Quoted(given) + " is not a size such as 32x24");
    }
    set(width, height);
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("WIDTHxHEIGHT");
}

template <typename Message>
CLI::Option* AddSwitch(CLI::App& app, const std::string& flag, Message& message,
                       void (Message::*set)(bool), const std::string& help) {
  return app.add_flag_callback(flag, [&message, set] { (message.*set)(true); }, help);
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

void Define(CLI::App& app, EvaluateCommand& command);
void Define(CLI::App& app, CompareCommand& command);
void Define(CLI::App& app, PlotCommand& command);

}  // namespace lowdim::cli
