#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/model_input.h"
#include "client/cli/failure.h"
#include "client/cli/output/describe.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr size_t kRowsPerBatch = 16384;
constexpr size_t kRowsToEncode = 256;  // More would leave the progress bar still for long.

// Each row needs an ID. Row numbers, which a fit falls back on, would replace the fit's documents.
void NameDocuments(const UpsertCommand& command, InputBatch& batch,
                   std::unordered_set<std::string>& seen) {
  if (!command.id.empty()) {
    if (batch.first_row + batch.records.size() > 1)
      throw Failure("--id names one document, and the input has more");
    batch.records.front().set_id(command.id);
  }
  for (v1::Record& record : batch.records) {
    if (record.id().empty()) {
      throw Failure(
          "row {} has no ID; give each document one with --id-column, --id or an \"id\" key",
          seen.size());
    }
    if (!seen.insert(record.id()).second)
      throw Failure("the ID {} is in the input twice", Quoted(record.id()));
    if (!command.label.empty()) record.set_label(command.label);
  }
}

// The first documents decide for good what a model takes, so the user must see that decision.
void TellOfColumns(const v1::Model& model, Messages& messages) {
  const auto& columns = model.report().columns();
  if (columns.empty()) return;
  std::string lines = DescribeColumns(model.report());
  lines.pop_back();
  messages.Note(lines);
  const auto remarks = std::ranges::find(columns, v1::COLUMN_TYPE_REMARKS, &v1::Column::type);
  if (remarks == columns.end()) return;
  messages.Warn(fmt::format(
      "The texts in {} cannot be searched. For a model of them, create it anew with --replace "
      "--discard-documents, and upsert with --text-column.",
      Quoted(remarks->name())));
}

}  // namespace

void Run(const UpsertCommand& command, Session& session) {
  const v1::Model model = session.Check(session.client().GetModel(command.model_id));
  ModelInput input(model, command.input, Use::kDocuments, session);
  std::unordered_set<std::string> seen;
  RowErrorTally unplaced;
  size_t stored = 0;
  size_t replaced = 0;
  size_t documents = 0;
  bool has_sent_many = false;
  try {
    while (input.NextBatch(model.spec().has_encoder() ? kRowsToEncode : kRowsPerBatch)) {
      InputBatch& batch = input.batch();
      NameDocuments(command, batch, seen);
      has_sent_many = seen.size() > 1;
      const v1::UpsertResponse reply =
          session.Check(session.client().Upsert(command.model_id, batch.AsDocumentsOf(model)));
      for (const v1::RowError& error : reply.row_errors())
        unplaced.Add(batch.IdOf(error.row()), error);
      stored += batch.records.size();
      replaced += reply.replaced();
      documents = reply.documents();
    }
  } catch (const Failure& failure) {
    if (!has_sent_many) throw;
    std::error_code ignored;
    throw Failure("{}. Earlier rows may be stored; it is safe to send them all again{}",
                  failure.what(),
                  std::filesystem::is_directory(command.input.path, ignored)
                      ? ", and --exclude leaves a file out"
                      : "");
  }
  session.messages().Note(input.Summary());
  if (model.input_kind() == v1::INPUT_KIND_UNSPECIFIED)
    TellOfColumns(session.Check(session.client().GetModel(command.model_id)), session.messages());
  session.messages().Note(fmt::format("Added {} and replaced {}. Model {} has {}.",
                                      stored - replaced, replaced, Quoted(command.model_id),
                                      Counted(documents, "document")));
  unplaced.Warn(
      model.lacks_map() ? "went in, but cannot be found" : "went in, but found no place in the map",
      session.messages());
}

}  // namespace lowdim::cli
