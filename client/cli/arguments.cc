#include "client/cli/arguments.h"

#include <absl/strings/numbers.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <utility>
#include <vector>

#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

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
template <typename T, typename Message>
void AddCount(CLI::App& app, const std::string& flag, Message& message, void (Message::*set)(T),
              const std::string& help) {
  const auto parse = [=, &message](const std::string& given) {
    T value = 0;
    if (!absl::SimpleAtoi(given, &value))
      throw CLI::ValidationError(flag, Quoted(given) + " is not a count");
    (message.*set)(value);
  };
  app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

void AddModelId(CLI::App& app, std::string& id) {
  const auto check = [](const std::string& given) {
    return IsUtf8(given) ? "" : "it must be UTF-8";
  };
  app.add_option("ID", id, "The model")->required()->check(check);
}

template <typename Target>
void AddFormat(CLI::App& app, Target& format, bool with_csv) {
  Choices<Format> choices = {{"table", Format::kTable}, {"jsonl", Format::kJsonl}};
  choices.push_back(with_csv ? std::pair("csv", Format::kCsv) : std::pair("json", Format::kJsonl));
  AddChoice(app, "--format", choices, [&](Format chosen) { format = chosen; }, "Default: table");
}

void AddInput(CLI::App& app, InputOptions& input) {
  app.add_option("INPUT", input.path,
                 "A table, .npy, .fvecs, IDX or JSON Lines file, or - for standard input")
      ->required();
  CLI::Option* labels =
      app.add_option("--labels", input.labels_path, "One label a line, .npy or IDX")
          ->type_name("FILE");
  TableOptions& table = input.table;
  const std::string group = "Tables (a COLUMN is its name, first, last, or its number from 1)";
  const std::vector<CLI::Option*> options = {
      app.add_option("--label-column", table.label_column, "Default: one named label")
          ->type_name("COLUMN")
          ->excludes(labels),
      app.add_option("--id-column", table.id_column,
                     "Default: one named id, or else row numbers from 0")
          ->type_name("COLUMN"),
      app.add_option("--ignore-columns", table.ignored_columns, "Separated by commas")
          ->type_name("COLUMNS")
          ->delimiter(',')
          ->allow_extra_args(false),
      app.add_flag_callback(
          "--header", [&] { table.has_header = true; }, "The first row names the columns"),
      app.add_flag_callback(
             "--no-header", [&] { table.has_header = false; }, "The first row is data")
          ->excludes("--header"),
      AddChoice<char>(
          app, "--separator",
          {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}},
          [&](char chosen) { table.separator = chosen; }, "Default: found from the file"),
      AddChoice<char>(
          app, "--decimal", {{"point", '.'}, {"comma", ','}},
          [&](char chosen) { table.decimal_mark = chosen; }, "Default: found from the file")};
  for (CLI::Option* option : options) option->group(group);
}

void AddSpec(CLI::App& app, v1::Spec& spec) {
  const Choices<v1::Metric> metrics = {{"euclidean", v1::METRIC_EUCLIDEAN},
                                       {"cosine", v1::METRIC_COSINE}};
  AddChoice<v1::Method>(
      app, "--method", {{"lle", v1::METHOD_LLE}},
      [&](v1::Method chosen) { spec.set_method(chosen); }, "Default: lle");
  AddCount(app, "--dim", spec, &v1::Spec::set_dim, "Coordinates for each input. Default: 2");
  AddCount(app, "--neighbors", *spec.mutable_lle(), &v1::LleOptions::set_neighbors,
           "Neighbours that rebuild each row. Default: 12");
  app.add_option_function<double>(
      "--regularization", [&](double value) { spec.mutable_lle()->set_regularization(value); },
      "Of the local weights. Default: 0.001");
  AddChoice(
      app, "--metric", metrics, [&](v1::Metric chosen) { spec.set_metric(chosen); },
      "Compares inputs. Default: euclidean");
  AddChoice(
      app, "--output-metric", metrics, [&](v1::Metric chosen) { spec.set_output_metric(chosen); },
      "Compares coordinates. Default: as --metric");
  AddChoice<v1::NeighborSearch>(
      app, "--neighbor-search",
      {{"exact", v1::NEIGHBOR_SEARCH_EXACT}, {"hnsw", v1::NEIGHBOR_SEARCH_HNSW}},
      [&](v1::NeighborSearch chosen) { spec.set_neighbor_search(chosen); },
      "Default: exact for up to 5,000 rows");
  AddCount(app, "--max-training-rows", spec, &v1::Spec::set_max_training_rows,
           "Fit the map on a sample, and place the other rows by it");
  AddCount(app, "--seed", spec, &v1::Spec::set_seed, "Default: 0");
}

void Define(CLI::App& app, FitCommand& command) {
  AddModelId(app, *command.header.mutable_model_id());
  AddInput(app, command.input);
  AddSpec(app, *command.header.mutable_spec());
  app.add_option("--spec", command.spec_path, "The API's Spec as JSON; flags override it")
      ->type_name("FILE");
  app.add_flag_callback(
      "--replace", [&] { command.header.set_replace(true); }, "Replace the model if it exists");
  app.add_option("--request-id", *command.header.mutable_request_id(),
                 "Makes it safe to run the same command again");
  app.add_flag("--no-wait", command.no_wait, "Print the job's ID once the upload is stored");
  AddFormat(app, command.format, false);
}

void AddQueryFlags(CLI::App& app, v1::EmbedRequest& request) {
  app.add_flag_callback(
      "--novelty", [&] { request.set_novelty(true); },
      "Add a score that is about 1 for a familiar input, and more for a strange one");
}

void AddQueryFlags(CLI::App& app, v1::ClassifyRequest& request) {
  AddChoice<v1::Classifier>(
      app, "--classifier",
      {{"nearest", v1::CLASSIFIER_NEAREST},
       {"vote", v1::CLASSIFIER_VOTE},
       {"class_mean", v1::CLASSIFIER_CLASS_MEAN},
       {"class-mean", v1::CLASSIFIER_CLASS_MEAN}},
      [&](v1::Classifier chosen) { request.set_classifier(chosen); }, "Default: nearest");
  AddCount(app, "--voters", request, &v1::ClassifyRequest::set_voters,
           "For --classifier vote. Default: 10");
  AddCount(app, "--top", request, &v1::ClassifyRequest::set_top,
           "Class scores in JSON output. Default: 10");
  app.add_option_function<double>(
      "--max-distance", [&](double value) { request.set_max_distance(value); },
      "Give no label if the nearest document is farther");
}

void AddQueryFlags(CLI::App& app, v1::SearchRequest& request) {
  AddCount(app, "--top", request, &v1::SearchRequest::set_top, "Hits for each input. Default: 10");
  AddChoice<v1::SearchMode>(
      app, "--mode", {{"embedding", v1::SEARCH_MODE_EMBEDDING}, {"input", v1::SEARCH_MODE_INPUT}},
      [&](v1::SearchMode chosen) { request.set_mode(chosen); },
      "Rank by coordinates (default), or by the inputs themselves");
}

template <typename Request>
void Define(CLI::App& app, QueryCommand<Request>& command) {
  AddModelId(app, *command.request.mutable_model_id());
  AddInput(app, command.input);
  AddQueryFlags(app, command.request);
  app.add_option("-o,--output", command.output_path,
                 "Write .csv, .jsonl or (from embed) .npy instead of printing")
      ->type_name("FILE");
  AddFormat(app, command.format, true);
}

void Define(CLI::App& app, ModelsCommand& command) { AddFormat(app, command.format, true); }

void Define(CLI::App& app, ShowCommand& command) {
  AddModelId(app, command.model_id);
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

template <typename Command>
void AddCommand(CLI::App& app, const std::string& name, const std::string& help,
                Arguments& arguments) {
  const auto command = std::make_shared<Command>();
  CLI::App& sub = *app.add_subcommand(name, help);
  Define(sub, *command);
  sub.callback([command, &arguments] { arguments.command = *command; });
}

}  // namespace

std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Fits low-dimensional maps on a lowdim server, and queries them.", "lowdim");
  app.set_version_flag("--version", "lowdim " LOWDIM_VERSION);
  app.fallthrough()->require_subcommand(0, 1);
  app.add_option("--server", arguments.server, "Where the server listens")
      ->type_name("HOST:PORT")
      ->envname("LOWDIM_SERVER")
      ->capture_default_str();
  app.add_flag("-q,--quiet", arguments.quiet, "Show only results, warnings and errors");
  AddCommand<FitCommand>(app, "fit", "Learn a map from a file, and store it under an ID",
                         arguments);
  AddCommand<QueryCommand<v1::EmbedRequest>>(app, "embed", "Coordinates for each input", arguments);
  AddCommand<QueryCommand<v1::ClassifyRequest>>(app, "classify", "A label for each input",
                                                arguments);
  AddCommand<QueryCommand<v1::SearchRequest>>(app, "search", "The nearest documents to each input",
                                              arguments);
  AddCommand<ModelsCommand>(app, "models", "List the models", arguments);
  AddCommand<ShowCommand>(app, "show", "A model's settings and its fit report", arguments);
  AddCommand<JobsCommand>(app, "jobs", "List, follow or cancel fits", arguments);
  AddCommand<DeleteCommand>(app, "delete", "Delete a model", arguments);
  constexpr int kUsageError = 2;
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (!app.get_subcommands().empty()) return arguments;
  std::cerr << app.help();
  return kUsageError;
}

}  // namespace lowdim::cli
