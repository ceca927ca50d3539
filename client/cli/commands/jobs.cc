#include "client/cli/commands/jobs.h"

#include <vector>

#include "client/cli/commands/commands.h"
#include "client/cli/failure.h"
#include "client/cli/output/describe.h"
#include "client/cli/output/grid.h"
#include "client/cli/output/json.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

std::string Detail(const v1::Job& job) {
  if (job.has_error()) return job.error().message();
  if (job.state() == v1::JOB_STATE_SUCCEEDED) return fmt::format("version {}", job.version());
  if (job.phase().empty()) return "";
  return fmt::format("{:.0f}%, {}", 100 * job.fraction_done(), job.phase());
}

void PrintJobs(const std::vector<v1::Job>& jobs, Format format) {
  Destination out;
  if (format == Format::kJsonl) {
    for (const v1::Job& job : jobs) out.Write(JsonLine(job));
  } else {
    Grid grid(out, format, {"job", "model", "kind", "state", "rows", "created", "detail"});
    for (const v1::Job& job : jobs) {
      grid.AddRow({job.id(), job.model_id(), WordFor(job.kind()), WordFor(job.state()),
                   std::to_string(job.rows()), Time(job.create_time()), Detail(job)});
    }
    grid.Flush();
  }
  out.Commit();
}

}  // namespace

void FollowJob(const std::string& job_id, Format format, Session& session) {
  Messages& messages = session.messages();
  const v1::Job job = session.Check(session.client().WatchJob(job_id, [&](const v1::Job& update) {
    std::string doing = update.phase().empty() ? WordFor(update.state()) : update.phase();
    if (!update.loss_curve().empty())
      doing += fmt::format(", loss {:.4g}", update.loss_curve().rbegin()->training());
    messages.ShowProgress(doing, update.fraction_done());
  }));
  messages.ClearProgress();
  session.Check(client::StatusOf(job));
  Destination out;
  out.Write(format == Format::kJsonl
                ? JsonLine(job)
                : fmt::format("Fitted model {}, version {}{}.\n{}", Quoted(job.model_id()),
                              job.version(), job.keep_inactive() ? ", which is not active" : "",
                              DescribeReport(job.report())));
  out.Commit();
  for (const std::string& warning : job.report().warnings()) messages.Warn(warning);
}

void Run(const JobsCommand& command, Session& session) {
  if (!command.watch_id.empty()) {
    FollowJob(command.watch_id, command.format, session);
  } else if (!command.cancel_id.empty()) {
    const v1::Job job = session.Check(session.client().CancelJob(command.cancel_id));
    if (job.state() != v1::JOB_STATE_CANCELLED) {
      throw Failure("job {} has already {}", job.id(), WordFor(job.state()));
    }
    PrintJobs({job}, command.format);
  } else {
    PrintJobs(session.Check(session.client().ListJobs(command.model_id)), command.format);
  }
}

}  // namespace lowdim::cli
