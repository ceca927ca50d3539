#include <algorithm>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/model_input.h"
#include "client/cli/failure.h"
#include "client/cli/output/json.h"
#include "client/cli/output/snippet.h"
#include "client/cli/output/table_printer.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr size_t kHitsPerBatch = 200'000;

class HitPrinter {
 public:
  HitPrinter(const OutputOptions& output, const v1::SearchRequest& request)
      : request_(request),
        format_(ChooseFormat(output.format, output.path)),
        out_(output.path),
        grid_(out_, format_, Header()) {}

  void Print(const std::string& id, const v1::SearchResponse& reply, int row,
             const v1::RowError* error) {
    const v1::SearchResult& result = reply.results(row);
    if (format_ == Format::kJsonl) {
      out_.Write(error != nullptr ? NoAnswerLine(id, "hits", *error) : SearchLine(id, reply, row));
      return;
    }
    size_t rank = request_.offset();
    for (const v1::Hit& hit : result.hits()) {
      std::vector<std::string> cells = {
          id,          std::to_string(++rank),      hit.id(),
          hit.label(), SevenDigits(hit.distance()), SevenDigits(hit.score())};
      const bool is_short = format_ == Format::kTable;
      if (request_.with_weights())
        cells.push_back(hit.has_weight() ? SevenDigits(hit.weight()) : "");
      if (request_.with_text()) cells.push_back(is_short ? Excerpt(hit.text()) : hit.text());
      if (request_.with_snippet())
        cells.push_back(is_short ? ExcerptOf(hit.snippet()) : hit.snippet().text());
      grid_.AddRow(cells);
    }
  }

  void Flush() { grid_.Flush(); }
  void Commit() {
    grid_.Finish();
    out_.Commit();
  }

 private:
  std::vector<OutputColumn> Header() const {
    using enum OutputColumn::Type;
    std::vector<OutputColumn> header = {"query", {"rank", kInteger},    "id",
                                        "label", {"distance", kDouble}, {"score", kDouble}};
    if (request_.with_weights()) header.emplace_back("weight", kDouble);
    if (request_.with_text()) header.emplace_back("text");
    if (request_.with_snippet()) header.emplace_back("snippet");
    return header;
  }

  const v1::SearchRequest& request_;
  Format format_;
  Destination out_;
  TablePrinter grid_;
};

void SearchByDocuments(const v1::SearchRequest& request, HitPrinter& printer, Session& session) {
  const v1::SearchResponse reply = session.Check(session.client().Search(request));
  for (const v1::RowError& error : reply.row_errors()) {
    if (error.code() == static_cast<int>(absl::StatusCode::kNotFound))
      throw Failure("{}", error.message());
  }
  RowErrorTally unanswered;
  auto error = reply.row_errors().begin();
  for (int row = 0; row < reply.results_size(); ++row) {
    const bool failed = error != reply.row_errors().end() && std::cmp_equal(error->row(), row);
    printer.Print(request.document_ids(row), reply, row, failed ? &*error : nullptr);
    if (failed) unanswered.Add(request.document_ids(row), *error++);
  }
  printer.Flush();
  printer.Commit();
  session.NoteUnknownKeys(reply.unknown_keys());
  session.messages().Note(AnsweredBy(reply));
  unanswered.Warn("had no answer", session.messages());
}

}  // namespace

void Run(const QueryCommand<v1::SearchRequest>& command, Session& session) {
  const v1::SearchRequest& request = command.request;
  HitPrinter printer(command.output, request);
  if (!request.document_ids().empty()) {
    SearchByDocuments(request, printer, session);
    return;
  }
  QueryRun run(session.Check(session.client().GetModel(request.model_id())), command.input,
               session);
  const size_t max_rows = kHitsPerBatch / std::max<size_t>(1, request.top());
  while (run.NextBatch(std::min(kRowsPerQueryBatch, max_rows))) {
    const auto reply = run.Accept(session.client().Search(request, run.batch().inputs()));
    for (int row = 0; row < reply.results_size(); ++row) {
      printer.Print(run.batch().IdOf(row), reply, row, run.ErrorOf(row));
    }
    printer.Flush();
  }
  printer.Commit();
  run.Finish();
}

}  // namespace lowdim::cli
