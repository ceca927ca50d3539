#include <optional>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/model_input.h"
#include "client/cli/failure.h"
#include "client/cli/output/destination.h"
#include "client/cli/output/json.h"
#include "client/cli/output/npy_header.h"
#include "client/cli/output/table_printer.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// Describes the model's coordinates as its input, so that columns which embed wrote match by name.
v1::Model Reversed(v1::Model model) {
  model.set_input_kind(v1::INPUT_KIND_VECTOR);
  model.set_input_size(model.spec().dim());
  model.clear_column_names();
  model.clear_report();
  for (size_t axis = 1; axis <= model.input_size(); ++axis)
    model.add_column_names(fmt::format("y{}", axis));
  return model;
}

std::vector<OutputColumn> HeaderFor(const v1::Model& model) {
  std::vector<OutputColumn> header = {"id"};
  for (const std::string& name : model.column_names())
    header.emplace_back(name, OutputColumn::Type::kFloat);
  while (header.size() <= model.input_size())
    header.emplace_back(fmt::format("x{}", header.size()), OutputColumn::Type::kFloat);
  return header;
}

}  // namespace

void Run(const QueryCommand<v1::ReconstructRequest>& command, Session& session) {
  constexpr size_t kValuesPerBatch = 1 << 21;
  const Format format = ChooseFormat(command.output.format, command.output.path, Format::kNpy);
  const v1::Model model = session.Check(session.client().GetModel(command.request.model_id()));
  const size_t size = model.input_size();
  QueryRun run(Reversed(model), command.input, session);
  Destination out(command.output.path);
  std::optional<TablePrinter> grid;
  if (format == Format::kNpy) out.Write(NpyHeader(0, 0));
  if (format != Format::kNpy && format != Format::kJsonl)
    grid.emplace(out, format, HeaderFor(model));

  while (run.NextBatch(kValuesPerBatch / size)) {
    const InputBatch& batch = run.batch();
    const auto reply =
        run.Accept(session.client().Reconstruct(command.request, batch.inputs().rows));
    if (!reply.row_errors().empty()) {
      throw Failure("ID {}: {}", Quoted(batch.IdOf(reply.row_errors(0).row())),
                    reply.row_errors(0).message());
    }
    if (reply.version() != model.version())
      throw Failure("the model was replaced midway; try again");
    if (format == Format::kNpy) {
      out.Write(reply.packed().data());
      continue;
    }
    const std::vector<float> values = client::Unpack(reply.packed());
    for (size_t row = 0; row < batch.records.size(); ++row) {
      const std::span<const float> vector = std::span(values).subspan(row * size, size);
      if (!grid) {
        out.Write(VectorLine(batch.IdOf(row), vector));
        continue;
      }
      std::vector<std::string> cells = {batch.IdOf(row)};
      for (const float value : vector) cells.push_back(fmt::format("{}", value));
      grid->AddRow(cells);
    }
    if (grid) grid->Flush();
  }
  if (format == Format::kNpy) out.OverwriteStart(NpyHeader(run.batch().first_row, size));
  if (grid) grid->Finish();
  out.Commit();
  run.Finish();
}

}  // namespace lowdim::cli
