#pragma once

#include <string>
#include <variant>

#include "client/cli/commands/commands.h"
#include "client/cpp/client.h"

namespace lowdim::cli {

struct Arguments {
  std::string server = "127.0.0.1:50051";
  client::ClientOptions connection;
  std::string data_dir;  // If it is set, a server is started for this command.
  std::string encoder_dir;
  bool reads_pipe = false;  // An input is standard input.
  bool quiet = false;
  std::variant<FitCommand, CreateCommand, RefitCommand, UpsertCommand, DocumentsCommand,
               VersionsCommand, ExportCommand, ImportCommand, QueryCommand<v1::EmbedRequest>,
               QueryCommand<v1::ClassifyRequest>, QueryCommand<v1::SearchRequest>,
               QueryCommand<v1::ReconstructRequest>, ModelsCommand, ShowCommand, DeleteCommand,
               JobsCommand, HealthCommand, EvaluateCommand, CompareCommand, PlotCommand>
      command;
};

// Returns the arguments, or the status to exit with after help or an error was printed.
std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv);

}  // namespace lowdim::cli
