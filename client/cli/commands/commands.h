// The options of each command, and the functions that run the commands.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/commands/session.h"
#include "client/cli/input/input_options.h"
#include "client/cli/output/destination.h"
#include "lowdim/v1/service.pb.h"

namespace lowdim::cli {

struct SpecOptions {
  std::string path;
  // The flags' values by the name of their option. Several methods may share a name.
  std::map<std::string, std::string> values = {};
  v1::Spec from_flags = {};  // This holds what the flags with their own parsers have set.
  std::string stop_words_path = {};
};

struct JobOptions {
  bool no_wait = false;
  bool confusion = false;  // An evaluation then prints its matrix in place of its figures.
  Format format = Format::kTable;
};

struct OutputOptions {
  std::string path;
  std::optional<Format> format;
};

struct FitCommand {
  v1::FitHeader header;
  InputOptions input;
  SpecOptions spec;
  JobOptions job;
};

struct CreateCommand {
  v1::CreateRequest request;
  SpecOptions spec;
};

struct RefitCommand {
  v1::RefitRequest request;
  SpecOptions spec;
  JobOptions job;
};

template <typename Request>
struct QueryCommand {
  Request request;
  InputOptions input;
  OutputOptions output;
};

struct QueriesOptions {
  InputOptions input;  // It may be empty, since queries are optional.
  std::string judgements_path;
};

struct EvaluateCommand {
  v1::EvaluateRequest request;
  QueriesOptions queries;
  JobOptions job;
};

struct CompareCommand {
  v1::CompareRequest request;
  std::vector<std::string> spec_paths;
  QueriesOptions queries;
  JobOptions job;
  std::string plot_path;
};

struct PlotCommand {
  v1::PlotRequest request;
  std::string path;
};

struct UpsertCommand {
  std::string model_id;
  InputOptions input;
  std::string id;
  std::string label;
};

struct DocumentsCommand {
  v1::ListDocumentsRequest request;
  std::vector<std::string> ids;
  bool deletes = false;
  bool all = false;
  bool dry_run = false;
  OutputOptions output;
};

struct VersionsCommand {
  std::string model_id;
  std::optional<uint64_t> to_activate;
  std::optional<uint64_t> to_delete;
  Format format = Format::kTable;
};

struct ExportCommand {
  std::string model_id;
  std::string path;
};

struct ImportCommand {
  v1::ImportHeader header;
  std::string path;
};

struct ModelsCommand {
  Format format = Format::kTable;
};

struct ShowCommand {
  v1::GetModelRequest request;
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

struct HealthCommand {};

// Returns the spec of the file, with the flags over it. `current_method` says whose options the
// flags are if neither names a method.
v1::Spec ReadSpec(const SpecOptions& options,
                  const std::function<v1::Method()>& current_method = nullptr);

// Prints the ID of a new job under --no-wait. Otherwise it shows the job's progress until it ends,
// and then prints its result or throws its error.
void ReportJob(const v1::Job& job, const JobOptions& options, Session& session);

// Writes and commits the file that `call` gets from the server. Returns its size.
size_t Download(const std::function<absl::Status(const client::Client::WritePiece&)>& call,
                Destination& out, Session& session);

// Each throws a Failure if it cannot do all that was asked.
void Run(const FitCommand& command, Session& session);
void Run(const CreateCommand& command, Session& session);
void Run(const RefitCommand& command, Session& session);
void Run(const QueryCommand<v1::EmbedRequest>& command, Session& session);
void Run(const QueryCommand<v1::ClassifyRequest>& command, Session& session);
void Run(const QueryCommand<v1::SearchRequest>& command, Session& session);
void Run(const QueryCommand<v1::ReconstructRequest>& command, Session& session);
void Run(const EvaluateCommand& command, Session& session);
void Run(const CompareCommand& command, Session& session);
void Run(const PlotCommand& command, Session& session);
void Run(const UpsertCommand& command, Session& session);
void Run(const DocumentsCommand& command, Session& session);
void Run(const VersionsCommand& command, Session& session);
void Run(const ExportCommand& command, Session& session);
void Run(const ImportCommand& command, Session& session);
void Run(const ModelsCommand& command, Session& session);
void Run(const ShowCommand& command, Session& session);
void Run(const DeleteCommand& command, Session& session);
void Run(const JobsCommand& command, Session& session);
void Run(const HealthCommand& command, Session& session);

}  // namespace lowdim::cli
