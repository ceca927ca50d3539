// The commands evaluate, compare and plot.
#include <absl/strings/ascii.h>

#include <filesystem>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/model_input.h"
#include "client/cli/failure.h"
#include "client/cli/input/judgements.h"
#include "client/cli/output/describe.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

template <typename Request>
void AddQueries(const QueriesOptions& options, Request& request, Session& session) {
  constexpr size_t kRowsPerRead = 4096;
  constexpr size_t kMostBytes = 1'000'000'000;  // No server takes a larger message.
  if (options.input.path.empty() && options.input.texts.empty()) {
    if (options.judgements_path.empty() && options.input.labels_path.empty()) return;
    throw Failure("--judgements and --labels are about queries; give those as INPUT");
  }
  v1::Queries& queries = *request.mutable_queries();
  if (!options.judgements_path.empty()) {
    for (v1::Judgement& one : ReadJudgements(options.judgements_path, options.input.encoding))
      *queries.add_judgements() = std::move(one);
  }
  ModelInput input(session.Check(session.client().GetModel(request.model_id())), options.input,
                   Use::kScoredQueries, session);
  while (input.NextBatch(kRowsPerRead)) {
    session.Check(client::AddQueries(input.batch().all(), queries));
    if (queries.ByteSizeLong() > kMostBytes)
      throw Failure("the queries are too many; use a sample");
  }
  session.messages().Note(input.Summary());
}

v1::PictureFormat FormatOfFile(const std::string& path) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  if (extension == ".svg") return v1::PICTURE_FORMAT_SVG;
  if (extension == ".png") return v1::PICTURE_FORMAT_PNG;
  if (extension == ".html" || extension == ".htm") return v1::PICTURE_FORMAT_HTML;
  throw Failure("end the picture's name, {}, in .svg, .png or .html", Quoted(path));
}

void Draw(const v1::PlotRequest& request, const std::string& path, Destination& out,
          Session& session) {
  const size_t bytes = Download(
      [&](const auto& write) { return session.client().Plot(request, write); }, out, session);
  if (!path.empty()) session.messages().Note(fmt::format("Wrote {}: {}.", path, ByteSize(bytes)));
}

}  // namespace

void Run(const EvaluateCommand& command, Session& session) {
  v1::EvaluateRequest request = command.request;
  AddQueries(command.queries, request, session);
  ReportJob(session.Check(session.client().StartEvaluate(request)), command.job, session);
}

void Run(const CompareCommand& command, Session& session) {
  // A bad name for the picture is better known before the work than after it.
  v1::PlotRequest plot;
  if (!command.plot_path.empty()) plot.set_format(FormatOfFile(command.plot_path));
  Destination picture(command.plot_path);
  v1::CompareRequest request = command.request;
  for (const std::string& path : command.spec_paths)
    *request.add_specs() = ReadSpec({.path = path});
  AddQueries(command.queries, request, session);
  const v1::Job job = session.Check(session.client().StartCompare(request));
  ReportJob(job, command.job, session);
  plot.set_job_id(job.id());
  if (!command.plot_path.empty()) Draw(plot, command.plot_path, picture, session);
}

void Run(const PlotCommand& command, Session& session) {
  v1::PlotRequest request = command.request;
  if (request.model_id().empty() && request.job_id().empty())
    throw Failure("name a model's ID, or a --job");
  if (request.format() == v1::PICTURE_FORMAT_UNSPECIFIED)
    request.set_format(FormatOfFile(command.path));
  const std::string path = command.path == "-" ? "" : command.path;
  Destination out(path);
  Draw(request, path, out, session);
}

}  // namespace lowdim::cli
