#include "client/cli/arguments/arguments.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>

#include "client/cli/arguments/flags.h"

namespace lowdim::cli {
namespace {

void AddOutput(CLI::App& app, OutputOptions& output) {
  app.add_option("-o,--output", output.path,
                 "Write .csv, .jsonl, .parquet or (from embed) .npy instead of printing")
      ->type_name("FILE");
  AddFormat(app, output.format, true);
}

void AddReplaceFlags(CLI::App& app, schema::Message& header) {
  AddField(app, header, "replace", "Replace the model if it exists");
  AddField(app, header, "discard_documents",
           "Even if documents were written to it or deleted since")
      ->needs("--replace");
}

void Define(CLI::App& app, FitCommand& command) {
  AddModelId(app, *command.header.mutable_model_id());
  AddReplaceFlags(app, command.header);
  AddJobFlags(app, command.header, command.job);
  AddInput(app, command.input);
  AddSpec(app, command.spec);
}

void Define(CLI::App& app, CreateCommand& command) {
  AddModelId(app, *command.request.mutable_model_id());
  AddReplaceFlags(app, command.request);
  AddSpec(app, command.spec);
}

void Define(CLI::App& app, RefitCommand& command) {
  v1::RefitRequest& request = command.request;
  AddModelId(app, *request.mutable_model_id());
  AddField(app, request, "reset_spec",
           "Settings that are not given have their defaults, not the model's");
  AddField(app, request, "keep_inactive", "Store the new version, but let the old one answer");
  AddField(app, request, "purge", "Erase older versions, and every trace of deleted documents")
      ->excludes("--keep-inactive");
  AddJobFlags(app, request, command.job);
  AddSpec(app, command.spec);
}

void AddQueryFlags(CLI::App& app, v1::EmbedRequest& request) {
  AddField(app, request, "novelty",
           "Add a score that is about 1 for a familiar input, and more for a strange one");
  AddField(app, request, "codes", "Add the binary code");
  AddVersion(app, request);
}

void AddQueryFlags(CLI::App& app, v1::ClassifyRequest& request) {
  AddField(app, request, "coverage",
           "Label this share of familiar inputs, as in 0.95, and give the strangest none")
      ->type_name("SHARE");
  AddField(app, request, "classifier", kDefaultClassifier);
  AddMode(app, request, kModeOfClassifier);
  AddField(app, request, "voters", "For --classifier vote. Default: 10");
  AddField(app, request, "top", "Class scores in JSON output. Default: 10");
  AddFilter(app, request);
  AddField(app, request, "max_distance", "Give no label if the nearest document is farther");
}

void AddQueryFlags(CLI::App& /*app*/, v1::ReconstructRequest& /*request*/) {}

void AddQueryFlags(CLI::App& app, v1::SearchRequest& request) {
  app.add_option_function<std::vector<std::string>>(
         "--document",
         [&](const auto& ids) { request.mutable_document_ids()->Assign(ids.begin(), ids.end()); },
         "A stored document's ID, in place of INPUT; may be repeated")
      ->allow_extra_args(false)
      ->check(MustBeUtf8)
      ->excludes("INPUT", "--text");
  AddField(app, request, "top", "Hits for each input. Default: 10");
  AddField(app, request, "offset", "Skip this many hits, for a later page");
  AddMode(app, request, "relevance for texts, and else input");
  AddField(app, request, "recall", "The share of the true nearest to find. Default: about 0.99")
      ->type_name("SHARE");
  AddField(app, request, "vector_weight", "The vectors' share beside the words'. Default: 0.5")
      ->type_name("SHARE");
  AddField(app, request, "spread",
           "The share of a text's score that comes from similar hits. Default: 0.4")
      ->type_name("SHARE");
  AddFilter(app, request);
  AddField(app, request, "max_distance", "Leave out hits that are farther");
  AddField(app, request, "with_text", "Add each hit's text");
  AddField(app, request, "with_snippet",
           "Add each hit's best passage, and the query's words in it");
  AddField(app, request, "with_weights", "Add the weights that rebuild the input from its hits");
}

template <typename Request>
void Define(CLI::App& app, QueryCommand<Request>& command) {
  AddModelId(app, *command.request.mutable_model_id());
  AddInput(app, command.input);
  AddQueryFlags(app, command.request);
  AddOutput(app, command.output);
}

void Define(CLI::App& app, UpsertCommand& command) {
  AddModelId(app, command.model_id);
  AddInput(app, command.input);
  app.add_option("--id", command.id, "The document's ID, if the input is just one")
      ->check(MustBeUtf8);
  app.add_option("--label", command.label, "A label for all of the input")
      ->check(MustBeUtf8)
      ->excludes("--labels", "--label-column");
}

void Define(CLI::App& app, DocumentsCommand& command) {
  v1::ListDocumentsRequest& request = command.request;
  AddModelId(app, *request.mutable_model_id());
  app.add_option("DOCUMENT", command.ids, "IDs of documents. Default: all")->check(MustBeUtf8);
  AddFilter(app, request)->excludes("DOCUMENT");
  AddField(app, request, "with_text", "Add each one's text");
  AddField(app, request, "with_vector", "Add the vector of each text or image, in JSON output");
  AddOutput(app, command.output);
  app.add_flag("--delete", command.deletes, "Delete those that are named, or that pass --filter")
      ->excludes("--with-text", "--with-vector", "--output", "--format");
  app.add_flag("--all", command.all, "With --delete: every document")
      ->needs("--delete")
      ->excludes("DOCUMENT", "--filter");
  app.add_flag("--dry-run", command.dry_run, "With --delete: only count them")->needs("--delete");
}

void Define(CLI::App& app, VersionsCommand& command) {
  AddModelId(app, command.model_id);
  const auto add_version = [&](const std::string& flag, std::optional<uint64_t>& version,
                               const std::string& help) {
    const auto take = [flag, &version](const std::string& given) {
      version = ParseCount(flag, given);
    };
    return app.add_option_function<std::string>(flag, take, help)->type_name("N");
  };
  add_version("--activate", command.to_activate, "Make this version answer queries");
  add_version("--delete", command.to_delete, "Delete this version")->excludes("--activate");
  AddFormat(app, command.format, true);
}

void Define(CLI::App& app, ExportCommand& command) {
  AddModelId(app, command.model_id);
  app.add_option("FILE", command.path, "The file to write, or - for standard output")->required();
}

void Define(CLI::App& app, ImportCommand& command) {
  AddModelId(app, *command.header.mutable_model_id());
  app.add_option("FILE", command.path, "An exported model, or - for standard input")->required();
  AddReplaceFlags(app, command.header);
}

void Define(CLI::App& app, ModelsCommand& command) { AddFormat(app, command.format, true); }

void Define(CLI::App& app, ShowCommand& command) {
  AddModelId(app, *command.request.mutable_model_id());
  AddVersion(app, command.request);
  AddFormat(app, command.format, false);
}

void Define(CLI::App& app, DeleteCommand& command) { AddModelId(app, command.model_id); }

void Define(CLI::App& app, JobsCommand& command) {
  CLI::Option* model = app.add_option("ID", command.model_id, "List only this model's jobs");
  app.add_option("--watch", command.watch_id, "Follow a job to its end")
      ->type_name("JOB")
      ->excludes(model);
  app.add_option("--cancel", command.cancel_id, "Stop a job")
      ->type_name("JOB")
      ->excludes(model)
      ->excludes("--watch");
  AddFormat(app, command.format, true);
}

void Define(CLI::App& /*app*/, HealthCommand& /*command*/) {}

// LOWDIM_DATA_DIR is not read: where it is set, as in the image, a server already has that folder.
void AddPrivateServer(CLI::App& app, Arguments& arguments) {
  CLI::Option* folder =
      app.add_option("--data-dir", arguments.data_dir,
                     "Run a server on this folder for the one command, in place of --server")
          ->type_name("DIR")
          ->check([](const std::string& given) { return given.empty() ? "it is empty" : ""; });
  Group("Connection", {folder, app.add_option("--encoder-dir", arguments.encoder_dir,
                                              "That server's folder of encoders")
                                   ->type_name("DIR")
                                   ->needs(folder)});
}

// LOWDIM_SERVER gives way to --data-dir, but a flag that says otherwise is a mistake.
void CheckOneServer(const CLI::App& app) {
  const auto was_typed = [&](const char* flag) {
    return std::ranges::count(app.parse_order(), app.get_option(flag)) > 0;
  };
  if (was_typed("--data-dir") && was_typed("--server"))
    throw CLI::ExcludesError("--data-dir", "--server");
}

void RequireInput(const CLI::App& app) {
  std::string ways;
  for (const std::string name : {"INPUT", "--text", "--document"}) {
    const CLI::Option* option = app.get_option_no_throw(name);
    if (option == nullptr) continue;
    if (!option->empty()) return;
    ways += (ways.empty() ? "" : " or ") + name;
  }
  if (!ways.empty()) throw CLI::RequiredError(ways);
}

template <typename Command>
void AddCommand(CLI::App& app, const std::string& name, const std::string& help,
                Arguments& arguments) {
  const auto command = std::make_shared<Command>();
  CLI::App& sub = *app.add_subcommand(name, help);
  Define(sub, *command);
  sub.callback([&, command] {
    if constexpr (requires { command->input; }) RequireInput(sub);
    if constexpr (requires { command->input; }) arguments.reads_pipe = command->input.path == "-";
    if constexpr (std::is_same_v<Command, ImportCommand>)
      arguments.reads_pipe = command->path == "-";
    constexpr bool kMakesModel = std::is_same_v<Command, FitCommand> ||
                                 std::is_same_v<Command, CreateCommand> ||
                                 std::is_same_v<Command, ImportCommand>;
    if (std::error_code ignored; !kMakesModel && !arguments.data_dir.empty() &&
                                 !std::filesystem::exists(arguments.data_dir, ignored)) {
      throw CLI::ValidationError("--data-dir",
                                 "there is no such folder; fit, create or import makes it");
    }
    if constexpr (requires { command->job; }) {
      if (command->job.no_wait && !arguments.data_dir.empty())
        throw CLI::ValidationError("--no-wait", "with --data-dir, a job ends with the command");
    }
    arguments.command = *command;
  });
}

}  // namespace

std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Fits low-dimensional maps on a lowdim server, and queries them.", "lowdim");
  app.set_version_flag("--version", "lowdim " LOWDIM_VERSION);
  app.fallthrough()->require_subcommand(0, 1);
  AddConnection(app, arguments.server, arguments.connection);
  AddPrivateServer(app, arguments);
  app.add_flag("-q,--quiet", arguments.quiet, "Show only results, warnings and errors");

  AddCommand<FitCommand>(
      app, "fit", "Learn a map from a file or a folder, and store it under an ID", arguments);
  AddCommand<CreateCommand>(app, "create", "Make a model with no documents, for upsert to fill",
                            arguments);
  AddCommand<QueryCommand<v1::EmbedRequest>>(app, "embed", "Coordinates for each input", arguments);
  AddCommand<QueryCommand<v1::ClassifyRequest>>(app, "classify", "A label for each input",
                                                arguments);
  AddCommand<QueryCommand<v1::SearchRequest>>(app, "search", "The nearest documents to each input",
                                              arguments);
  AddCommand<QueryCommand<v1::ReconstructRequest>>(app, "reconstruct",
                                                   "From coordinates back to inputs", arguments);
  AddCommand<EvaluateCommand>(app, "evaluate", "Score a model by every measure that applies",
                              arguments);
  AddCommand<CompareCommand>(app, "compare", "Rank methods and settings on a model's documents",
                             arguments);
  AddCommand<PlotCommand>(app, "plot", "Draw a model's documents, or a comparison", arguments);
  AddCommand<UpsertCommand>(app, "upsert", "Add or replace documents", arguments);
  AddCommand<DocumentsCommand>(app, "documents", "List or delete documents", arguments);
  AddCommand<RefitCommand>(app, "refit", "Fit a new version to the stored documents", arguments);
  AddCommand<VersionsCommand>(app, "versions", "List, activate or delete versions", arguments);
  AddCommand<ExportCommand>(app, "export", "Write a model and its documents to a file", arguments);
  AddCommand<ImportCommand>(app, "import", "Store an exported model", arguments);
  AddCommand<ModelsCommand>(app, "models", "List the models", arguments);
  AddCommand<ShowCommand>(app, "show", "A model's settings and its fit report", arguments);
  AddCommand<JobsCommand>(app, "jobs", "List, follow or cancel jobs", arguments);
  AddCommand<DeleteCommand>(app, "delete", "Delete a model", arguments);
  AddCommand<HealthCommand>(app, "health", "Succeed if the server is serving", arguments);

  constexpr int kUsageError = 2;
  try {
    app.parse(argc, argv);
    CheckOneServer(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (!app.get_subcommands().empty()) return arguments;
  std::cerr << app.help();
  return kUsageError;
}

}  // namespace lowdim::cli
