#include <fmt/format.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/output/describe.h"
#include "client/cli/output/grid.h"
#include "client/cli/output/json.h"

namespace lowdim::cli {

void Run(const VersionsCommand& command, Session& session) {
  const client::Client& client = session.client();
  if (command.to_activate)
    session.Check(client.ActivateVersion(command.model_id, *command.to_activate));
  if (command.to_delete) session.Check(client.DeleteVersion(command.model_id, *command.to_delete));

  const v1::Model model = session.Check(client.GetModel(command.model_id));
  Destination out;
  Grid grid(out, command.format,
            {"version", "active", "method", "metric", "dim", "rows", "trustworthiness", "created"});
  for (const v1::Version& one : model.versions()) {
    if (command.format == Format::kJsonl) {
      out.Write(JsonLine(one));
    } else {
      grid.AddRow({std::to_string(one.version()), one.active() ? "yes" : "no",
                   WordFor(one.spec().method()), WordFor(one.spec().metric()),
                   std::to_string(one.spec().dim()), std::to_string(one.rows()),
                   fmt::format("{:.3f}", one.trustworthiness()), Time(one.create_time())});
    }
  }
  grid.Flush();
  out.Commit();
}

}  // namespace lowdim::cli
