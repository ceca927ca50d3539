#include <algorithm>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/model_input.h"
#include "client/cli/failure.h"
#include "client/cli/output/destination.h"
#include "client/cli/output/json.h"
#include "client/cli/output/npy_header.h"
#include "client/cli/output/table_printer.h"

namespace lowdim::cli {
namespace {

// Returns the coordinates row after row, with NaN for a row that has no answer.
std::vector<float> CoordinatesOf(const v1::EmbedResponse& reply, size_t dim) {
  if (reply.has_packed()) return client::Unpack(reply.packed());
  std::vector<float> values;
  for (const v1::Vector& row : reply.coordinates()) {
    values.insert(values.end(), row.values().begin(), row.values().end());
    if (row.values().empty()) values.insert(values.end(), dim, NAN);
  }
  return values;
}

// Spells the first `count` bits of a code as digits, starting with bit 0.
std::string Bits(const std::string& code, size_t count) {
  std::string bits;
  for (size_t bit = 0; bit < std::min(count, 8 * code.size()); ++bit) {
    bits += ((code[bit / 8] >> (bit % 8)) & 1) != 0 ? '1' : '0';
  }
  return bits;
}

// The file's labels are passed through, since coordinates are mostly plotted by label.
class EmbeddingPrinter {
 public:
  EmbeddingPrinter(const v1::EmbedRequest& request, const v1::Spec& spec, Destination& out,
                   Format format)
      : request_(request), spec_(spec), out_(out), format_(format) {}

  void Print(const QueryRun& run, const v1::EmbedResponse& reply) {
    const InputBatch& batch = run.batch();
    const std::vector<float> values = CoordinatesOf(reply, spec_.dim());
    if (format_ == Format::kNpy) {
      out_.Write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
      return;
    }
    TablePrinter& grid = grid_ ? *grid_ : grid_.emplace(out_, format_, ChooseColumns(batch));
    for (int row = 0; row < std::ssize(batch.records); ++row) {
      Embedding one{
          .id = batch.IdOf(row),
          .label = batch.records[row].label(),
          .coordinates = std::span(values).subspan(size_t{spec_.dim()} * row, spec_.dim())};
      if (request_.novelty()) one.novelty = reply.novelty(row);
      if (request_.codes()) one.code = Bits(reply.codes(row), spec_.codes().bits());
      const v1::RowError* error = run.ErrorOf(row);
      if (format_ != Format::kJsonl) {
        grid.AddRow(Cells(one, error == nullptr));
      } else {
        out_.Write(error != nullptr ? NoAnswerLine(one.id, "coordinates", *error)
                                    : EmbeddingLine(one));
      }
    }
    grid.Flush();
  }

  void Finish() {
    if (grid_) grid_->Finish();
  }

 private:
  std::vector<OutputColumn> ChooseColumns(const InputBatch& batch) {
    with_labels_ = std::ranges::any_of(batch.records,
                                       [](const v1::Record& one) { return !one.label().empty(); });
    std::vector<OutputColumn> header = {"id"};
    if (with_labels_) header.emplace_back("label");
    for (size_t axis = 1; axis <= spec_.dim(); ++axis)
      header.emplace_back(fmt::format("y{}", axis), OutputColumn::Type::kFloat);
    if (request_.novelty()) header.emplace_back("novelty", OutputColumn::Type::kFloat);
    if (request_.codes()) header.emplace_back("code");
    return header;
  }

  std::vector<std::string> Cells(const Embedding& one, bool has_answer) const {
    std::vector<std::string> cells = {one.id};
    if (with_labels_) cells.push_back(one.label);
    if (!has_answer) return cells;
    for (const float value : one.coordinates) cells.push_back(Cell(value));
    if (one.novelty) cells.push_back(Cell(*one.novelty));
    // The prefix keeps a spreadsheet from taking the code for a number.
    if (!one.code.empty()) cells.push_back((format_ == Format::kParquet ? "" : "b") + one.code);
    return cells;
  }

  std::string Cell(float value) const {
    return format_ != Format::kTable ? fmt::format("{}", value) : fmt::format("{: .5f}", value);
  }

  const v1::EmbedRequest& request_;
  const v1::Spec& spec_;
  Destination& out_;
  Format format_;
  bool with_labels_ = false;
  std::optional<TablePrinter> grid_;
};

}  // namespace

void Run(const QueryCommand<v1::EmbedRequest>& command, Session& session) {
  v1::EmbedRequest request = command.request;
  const Format format = ChooseFormat(command.output.format, command.output.path, Format::kNpy);
  if (format == Format::kNpy && (request.novelty() || request.codes())) {
    throw Failure("{} needs .csv, .jsonl or .parquet; .npy holds only coordinates",
                  request.novelty() ? "--novelty" : "--codes");
  }
  const v1::Model model =
      session.Check(session.client().GetModel(request.model_id(), request.version()));
  request.set_version(model.version());  // A refit meanwhile then does no harm.
  QueryRun run(model, command.input, session);
  Destination out(command.output.path);
  EmbeddingPrinter printer(request, model.spec(), out, format);
  if (format == Format::kNpy) out.Write(NpyHeader(0, 0));
  while (run.NextBatch()) {
    printer.Print(run, run.Accept(session.client().Embed(request, run.batch().inputs())));
  }
  if (format == Format::kNpy)
    out.OverwriteStart(NpyHeader(run.batch().first_row, model.spec().dim()));
  printer.Finish();
  out.Commit();
  run.Finish();
}

}  // namespace lowdim::cli
