// What each command is given. arguments.cc fills these in from the command line.
#pragma once

#include <optional>
#include <string>

#include "client/cli/input/input_options.h"
#include "client/cli/output/format.h"
#include "lowdim/v1/service.pb.h"

namespace lowdim::cli {

class Session;

struct FitCommand {
  InputOptions input;
  v1::FitHeader header;  // Its spec holds what the flags said, which overrides the file's.
  std::string spec_path;
  bool no_wait = false;
  Format format = Format::kTable;
};

template <typename Request>
struct QueryCommand {
  InputOptions input;
  Request request;
  std::string output_path;
  std::optional<Format> format;
};

struct ModelsCommand {
  Format format = Format::kTable;
};

struct ShowCommand {
  std::string model_id;
  Format format = Format::kTable;
};

struct DeleteCommand {
  std::string model_id;
};

struct JobsCommand {
  std::string model_id;
  std::string watch_id;
  std::string cancel_id;
  Format format = Format::kTable;
};

// Each throws a Failure if it cannot do all that was asked.
void Run(const FitCommand& command, Session& session);
void Run(const QueryCommand<v1::EmbedRequest>& command, Session& session);
void Run(const QueryCommand<v1::ClassifyRequest>& command, Session& session);
void Run(const QueryCommand<v1::SearchRequest>& command, Session& session);
void Run(const ModelsCommand& command, Session& session);
void Run(const ShowCommand& command, Session& session);
void Run(const DeleteCommand& command, Session& session);
void Run(const JobsCommand& command, Session& session);

}  // namespace lowdim::cli
