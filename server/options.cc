#include "server/options.h"

#include <absl/strings/ascii.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>

#include "core/base/simd.h"

namespace lowdim::server {
namespace {

constexpr int kUsageError = 2;

// Returns a flag's environment variable, such as LOWDIM_MAX_TOP for --max-top.
std::string VariableFor(const CLI::Option& option) {
  std::string name = "LOWDIM_" + absl::AsciiStrToUpper(option.get_single_name());
  std::ranges::replace(name, '-', '_');
  return name;
}

// An empty value counts as given, so that a script's unset variable cannot switch a guard off.
void AddSecurity(CLI::App& app, Options& options) {
  const auto add = [&](const char* flag, std::optional<std::string>& value, const char* help) {
    CLI::Option* option =
        app.add_option_function<std::string>(flag, [&](const auto& given) { value = given; }, help);
    if (std::getenv(VariableFor(*option).c_str())) value.emplace();  // CLI11 skips an empty one.
    return option->type_name("FILE")->group("Security");
  };
  add("--token", options.tokens.token, "A read-write token. Other users can see a flag's value")
      ->type_name("TOKEN");
  add("--token-file", options.tokens.file,
      "Lines of NAME read-only|read-write TOKEN [PREFIX]; read again on SIGHUP");
  add("--tls-cert", options.tls.certificate, "The server's certificate chain, as PEM");
  add("--tls-key", options.tls.key, "Its private key");
  add("--tls-client-ca", options.tls.client_ca,
      "Require a client certificate from these authorities");
  app.add_option("--http-allow-origin", options.http_origins,
                 "A site whose pages may call over HTTP, such as https://app.example")
      ->type_name("ORIGIN,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("")
      ->group("Security");
  app.add_flag("--insecure", options.insecure,
               "Allow an address beyond loopback with neither tokens nor client certificates")
      ->group("Security");
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void AddStore(CLI::App& app, Options& options) {
  StoreOptions& store = options.store;
  const auto add = [&](const char* flag, auto& value, const char* help) {
    return app.add_option(flag, value, help)->group("Store");
  };
  add("--data-dir", store.data_dir, "Where models are stored; made if it is missing");
  add("--encoder-dir", options.encoder_dir, "Each folder in it is an encoder that a model may name")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
  add("--postgres", store.postgres, "A catalog for several replicas, as postgresql://USER@HOST/DB")
      ->type_name("URI");
  add("--s3-bucket", store.s3.bucket,
      "Their files. Needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
      ->type_name("URL");
  add("--s3-prefix", store.s3.prefix, "The start of every key in the bucket");
  for (const char* name : {"AWS_DEFAULT_REGION", "AWS_REGION"}) {
    if (!Variable(name).empty()) store.s3.region = Variable(name);
  }
  add("--s3-region", store.s3.region,
      "For signatures. AWS_REGION and AWS_DEFAULT_REGION set it too");
  add("--max-scratch-bytes", store.s3.scratch_bytes.value,
      "Files on their way to and from the bucket")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  add("--lease-seconds", store.lease_seconds, "How long a silent replica keeps its job")
      ->check(CLI::Range(2, 3600));
  app.add_option_function<std::string>(
         "--role",
         [&](const std::string& role) {
           if (role != "all") options.role = role == "fit" ? Role::kFit : Role::kServe;
         },
         "Whether this replica answers calls, runs jobs, or does both")
      ->transform(CLI::IsMember({"all", "serve", "fit"}, CLI::ignore_case))
      ->default_str("all")
      ->group("Store");
  store.s3.key_id = Variable("AWS_ACCESS_KEY_ID");
  store.s3.secret = Variable("AWS_SECRET_ACCESS_KEY");
  store.s3.session_token = Variable("AWS_SESSION_TOKEN");
  store.s3.authorities = Variable("AWS_CA_BUNDLE");
}

void AddCommands(CLI::App& app, Options& options) {
  app.require_subcommand(0, 1)->fallthrough();
  const auto add = [&](Command command, const char* name, const char* help) {
    return app.add_subcommand(name, help)
        ->footer(
            "The server's own flags name the store: --data-dir, or --postgres and --s3-bucket.")
        ->callback([&options, command] { options.command = command; });
  };
  add(Command::kBackup, "backup", "Copy the store, which may be in use, into a new folder")
      ->add_option("folder", options.backup_dir)
      ->required();
  add(Command::kRestore, "restore",
      "Fill a new store from a backup, or from the data folder of a stopped server")
      ->add_option("folder", options.backup_dir)
      ->required();
  add(Command::kCheck, "check", "Read the whole store, which may be in use, and name any damage");
}

void AddMonitoring(CLI::App& app, Options& options) {
  const auto add = [&](const char* flag, std::string& value, const char* help) {
    return app.add_option(flag, value, help)->group("Monitoring");
  };
  add("--log-level", options.log_level, "debug also logs every call")
      ->transform(
          CLI::IsMember({"debug", "info", "warn", "warning", "error", "off"}, CLI::ignore_case));
  add("--log-format", options.log_format, "One entry a line")
      ->check(CLI::IsMember({"text", "json"}));
  add("--metrics-listen", options.metrics_listen, "HOST:PORT for Prometheus's /metrics over HTTP");
  add("--health-listen", options.health_listen,
      "An address for gRPC health checks alone, with no TLS");
}

void AddLimits(CLI::App& app, Limits& limits) {
  const auto add = [&](Limit& limit, uint64_t highest, const std::string& help) {
    return app.add_option(std::string(limit.flag), limit.value, help)
        ->check(CLI::Range(uint64_t{1}, highest).description(""))
        ->type_name("N")
        ->group("Limits");
  };
  const auto add_size = [&](Limit& limit, uint64_t highest, const std::string& help) {
    add(limit, highest, help)
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");
  };
  constexpr uint64_t kAnySize = uint64_t{1} << 60;
  add_size(limits.message_bytes, 1'000'000'000, "One request or reply, such as 64MiB");
  add(limits.message_parts, 1'000'000'000, "Records, strings and other parts of one request");
  add(limits.query_rows, 100'000'000, "Rows in one query");
  add(limits.fit_rows, 2'000'000'000, "Rows in one Fit, and documents in one model");
  add_size(limits.fit_bytes, kAnySize, "The upload of one Fit");
  add_size(limits.import_bytes, kAnySize, "The file of one ImportModel");
  add_size(limits.memory, kAnySize,
           "Resident memory; by default half of the machine's or container's");
  add(limits.features, 1 << 24, "Values of a vector or a resized image, or terms of a vocabulary");
  add(limits.dim, 1 << 14, "Coordinates of a model");
  add(limits.neighbors, 1 << 14, "Neighbours of a row");
  add(limits.bits, 1 << 14, "Bits of a binary code");
  add_size(limits.text_bytes, 1 << 30, "One text");
  add(limits.image_pixels, 4'000'000'000, "Pixels of one image, as it is stored");
  // Protocol Buffers nests at most 100 messages.
  add(limits.filter_depth, 45, "Levels of a filter");
  add(limits.filter_terms, 1'000'000, "Conditions in a filter");
  add(limits.top, 100'000'000, "Hits, voters or class scores for one input");
  add_size(limits.id_bytes, 1 << 20, "An ID or a label");
  add_size(limits.metadata_bytes, 1 << 30, "The metadata of one record");
  add(limits.candidates, 10'000, "Specs in one Compare");
  add(limits.plot_points, 10'000'000, "Points in one picture");
  add(limits.queued_jobs, 1'000'000, "Jobs that wait or run");
  add(limits.calls, 100'000, "Calls in flight, streams aside");
  add(limits.streams, 100'000, "Streams, and calls that start a job, in flight");
  add(limits.http_connections, 100'000, "Open connections to --http-listen");
  add(limits.upload_idle_seconds, 1'000'000, "The wait for the next message of an upload");
  add(limits.reply_idle_seconds, 1'000'000,
      "The wait for a caller to read a MiB of a reply, or to send one of an HTTP body");
}

void AddEnvironmentNames(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    option->envname(VariableFor(*option));
  }
}

// What follows a mistyped flag may be a token, and this goes to the log.
int RefuseUnknown(const CLI::App& app) {
  const std::string first = app.remaining(true).front();
  const std::string what = first.starts_with("--")
                               ? "the flag " + first.substr(0, first.find('=')) + " is unknown"
                               : "an argument has no flag";
  app.exit(CLI::ExtrasError(what, CLI::ExitCodes::ExtrasError));
  return kUsageError;
}

}  // namespace

std::variant<Options, int> ParseOptions(int argc, const char* const* argv) {
  Options options;
  CLI::App app(
      "Learns low-dimensional maps of vectors, texts and images, and serves them over gRPC and "
      "HTTP.",
      "lowdim-server");
  app.set_version_flag("--version", "lowdim-server " LOWDIM_VERSION);
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", options.listen, "HOST:PORT or unix:PATH; port 0 takes a free one");
  app.add_option("--http-listen", options.http_listen,
                 "HOST:PORT or unix:PATH for JSON over HTTP, and the console");
  app.add_option("--threads", options.threads, "For a fit, and for a batch of queries")
      ->check(CLI::Range(1, 1024));
  app.add_option("--simd", options.simd, "The best instruction set that the kernels may use")
      ->transform(CLI::IsMember(InstructionSets(), CLI::ignore_case));
  app.add_option("--drain-seconds", options.drain_seconds, "How long calls may finish on a stop")
      ->check(CLI::Range(0, 3600));
  app.add_option("--compact-after", options.compact_after,
                 "The fewest writes of documents before a model's log is folded into its files")
      ->check(CLI::PositiveNumber.description(""));
  app.add_flag("--stop-with-stdin", options.stop_with_stdin,
               "Stop when standard input ends, as a pipe does when the parent process dies");
  app.add_flag("--cancel-jobs-on-stop", options.cancel_jobs_on_stop,
               "A stop cancels the jobs that this server accepted, which would otherwise resume");
  AddStore(app, options);
  AddSecurity(app, options);
  AddMonitoring(app, options);
  AddLimits(app, options.limits);
  AddEnvironmentNames(app);
  AddCommands(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError&) {
    return RefuseUnknown(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  return options;
}

}  // namespace lowdim::server
