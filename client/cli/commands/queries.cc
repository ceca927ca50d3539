#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/query_run.h"
#include "client/cli/failure.h"
#include "client/cli/output/json.h"
#include "client/cli/output/npy.h"

namespace lowdim::cli {
namespace {

constexpr size_t kRowsPerBatch = 8192;
constexpr size_t kHitsPerBatch = 200'000;

template <typename Request>
QueryRun Start(const QueryCommand<Request>& command, Session& session) {
  const Format format = ChooseFormat(command.format, command.output_path);
  if (format == Format::kNpy) {
    if constexpr (std::is_same_v<Request, v1::EmbedRequest>) {
      if (command.request.novelty())
        throw Failure("--novelty needs .csv or .jsonl; .npy holds only coordinates");
    } else {
      throw Failure("--output: only embed writes .npy; use .csv or .jsonl");
    }
  }
  const v1::Model model = session.Check(session.client().GetModel(command.request.model_id()));
  return {model, command.input, command.output_path, format, session};
}

// The file's labels are passed through, since coordinates are mostly plotted by label.
class EmbeddingPrinter {
 public:
  EmbeddingPrinter(QueryRun& run, bool with_novelty) : run_(run), with_novelty_(with_novelty) {}

  void Print(const v1::EmbedResponse& reply) {
    const InputBatch& batch = run_.batch();
    const size_t dim = reply.packed().columns();
    if (batch.first_row == 0) ChooseColumns(dim);
    const std::vector<float> values = client::Unpack(reply.packed());
    for (int row = 0; row < std::ssize(batch.records); ++row) {
      PrintRow(row, std::span(values).subspan(row * dim, dim),
               with_novelty_ ? std::optional(reply.novelty(row)) : std::nullopt);
    }
  }

 private:
  void ChooseColumns(size_t dim) {
    with_labels_ = std::ranges::any_of(run_.batch().records,
                                       [](const v1::Record& one) { return !one.label().empty(); });
    header_ = {"id"};
    if (with_labels_) header_.emplace_back("label");
    for (size_t axis = 1; axis <= dim; ++axis) header_.push_back(fmt::format("y{}", axis));
    if (with_novelty_) header_.emplace_back("novelty");
  }

  void PrintRow(size_t row, std::span<const float> coordinates, std::optional<float> novelty) {
    const std::string id = run_.batch().IdOf(row);
    const std::string& label = run_.batch().records[row].label();
    const v1::RowError* error = run_.ErrorOf(row);
    if (run_.format() == Format::kJsonl) {
      run_.out().Write(error != nullptr ? NoAnswerLine(id, "coordinates", *error)
                                        : EmbeddingLine(id, label, coordinates, novelty));
      return;
    }
    std::vector<std::string> cells = {id};
    if (with_labels_) cells.push_back(label);
    if (error == nullptr) {
      for (const float value : coordinates) cells.push_back(Cell(value));
      if (novelty) cells.push_back(Cell(*novelty));
    }
    run_.GridWith(header_).AddRow(std::move(cells));
  }

  std::string Cell(float value) const {
    return run_.format() == Format::kCsv ? fmt::format("{}", value) : fmt::format("{: .5f}", value);
  }

  QueryRun& run_;
  bool with_novelty_;
  bool with_labels_ = false;
  std::vector<std::string> header_;
};

// 7 and 7.0 are one class, saved by two programs.
bool SameLabel(const std::string& a, const std::string& b) {
  if (a == b) return true;
  double x = 0;
  double y = 0;
  const bool has_point = (a + b).find('.') != std::string::npos;
  return has_point && absl::SimpleAtod(a, &x) && absl::SimpleAtod(b, &y) && x == y &&
         x == std::floor(x);
}

void PrintClassification(QueryRun& run, size_t row, const v1::Classification& result) {
  const std::string id = run.batch().IdOf(row);
  const v1::RowError* error = run.ErrorOf(row);
  if (run.format() == Format::kJsonl) {
    run.out().Write(error != nullptr ? NoAnswerLine(id, "label", *error)
                                     : ClassificationLine(id, result));
    return;
  }
  Grid& grid = run.GridWith({"id", "label", "score", "nearest", "distance"});
  if (error != nullptr) {
    grid.AddRow({id});
    return;
  }
  grid.AddRow({id, result.label(),
               result.label().empty() ? "" : SevenDigits(result.scores(0).score()),
               result.nearest().id(), SevenDigits(result.nearest().distance())});
}

void PrintHits(QueryRun& run, size_t row, const v1::SearchResult& result) {
  const std::string id = run.batch().IdOf(row);
  if (run.format() == Format::kJsonl) {
    const v1::RowError* error = run.ErrorOf(row);
    run.out().Write(error != nullptr ? NoAnswerLine(id, "hits", *error) : SearchLine(id, result));
    return;
  }
  Grid& grid = run.GridWith({"query", "rank", "id", "label", "distance", "score"});
  size_t rank = 0;
  for (const v1::Hit& hit : result.hits()) {
    grid.AddRow({id, std::to_string(++rank), hit.id(), hit.label(), SevenDigits(hit.distance()),
                 SevenDigits(hit.score())});
  }
}

}  // namespace

void Run(const QueryCommand<v1::EmbedRequest>& command, Session& session) {
  QueryRun run = Start(command, session);
  EmbeddingPrinter printer(run, command.request.novelty());
  const bool to_npy = run.format() == Format::kNpy;
  if (to_npy) run.out().Write(NpyHeader(0, 0));
  size_t dim = 0;
  while (run.NextBatch(kRowsPerBatch)) {
    const auto reply = run.Accept(session.client().Embed(command.request, run.batch().rows()));
    dim = reply.packed().columns();
    if (to_npy) {
      run.out().Write(reply.packed().data());
    } else {
      printer.Print(reply);
    }
  }
  if (to_npy) run.out().OverwriteStart(NpyHeader(run.batch().first_row, dim));
  run.Finish();
}

void Run(const QueryCommand<v1::ClassifyRequest>& command, Session& session) {
  QueryRun run = Start(command, session);
  size_t labelled = 0;
  size_t right = 0;
  while (run.NextBatch(kRowsPerBatch)) {
    const auto reply = run.Accept(session.client().Classify(command.request, run.batch().rows()));
    for (int row = 0; row < reply.results_size(); ++row) {
      PrintClassification(run, row, reply.results(row));
      const std::string& truth = run.batch().records[row].label();
      if (truth.empty()) continue;
      ++labelled;
      if (SameLabel(truth, reply.results(row).label())) ++right;
    }
  }
  run.Finish();
  if (labelled == 0) return;
  session.messages().Note(fmt::format("Accuracy {:.4f}: {} of {} match the input's labels.",
                                      static_cast<double>(right) / static_cast<double>(labelled),
                                      right, labelled));
}

void Run(const QueryCommand<v1::SearchRequest>& command, Session& session) {
  QueryRun run = Start(command, session);
  const size_t max_rows = kHitsPerBatch / std::max<size_t>(1, command.request.top());
  while (run.NextBatch(std::min(kRowsPerBatch, max_rows))) {
    const auto reply = run.Accept(session.client().Search(command.request, run.batch().rows()));
    for (int row = 0; row < reply.results_size(); ++row) PrintHits(run, row, reply.results(row));
  }
  run.Finish();
}

}  // namespace lowdim::cli
