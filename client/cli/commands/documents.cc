#include <set>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/failure.h"
#include "client/cli/output/json.h"
#include "client/cli/output/table_printer.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

void Delete(const DocumentsCommand& command, Session& session) {
  if (command.ids.empty() && !command.request.has_filter() && !command.all) {
    throw Failure("--delete needs the IDs of documents, --filter or --all");
  }
  v1::DeleteRequest request;
  request.set_model_id(command.request.model_id());
  request.mutable_ids()->Assign(command.ids.begin(), command.ids.end());
  if (command.request.has_filter()) *request.mutable_filter() = command.request.filter();
  request.set_all(command.all);
  request.set_dry_run(command.dry_run);
  const v1::DeleteResponse reply = session.Check(session.client().Delete(request));
  const std::string count = Counted(reply.deleted(), "document");
  if (command.dry_run) {
    Destination out;
    out.Write(fmt::format("Would delete {}, and leave {}.\n", count, reply.documents()));
    out.Commit();
  } else {
    session.messages().Note(fmt::format("Deleted {}. Model {} has {}.", count,
                                        Quoted(request.model_id()), reply.documents()));
  }
  const size_t named = std::set(command.ids.begin(), command.ids.end()).size();
  if (reply.deleted() < named)
    session.messages().Warn(Counted(named - reply.deleted(), "ID") + " named no document.");
}

void List(const DocumentsCommand& command, Session& session) {
  const Format format = ChooseFormat(command.output.format, command.output.path);
  if (command.request.with_vector() && format != Format::kJsonl)
    throw Failure("--with-vector needs --format jsonl");
  Destination out(command.output.path);
  std::vector<OutputColumn> header = {"id", "label", "metadata"};
  if (command.request.with_text()) header.emplace_back("text");
  TablePrinter grid(out, format, header);
  const auto print = [&](const auto& page) {
    session.NoteIfStale(page.stale());
    if constexpr (requires { page.unknown_keys(); }) session.NoteUnknownKeys(page.unknown_keys());
    for (const v1::Document& one : page.documents()) {
      if (format == Format::kJsonl) {
        out.Write(DocumentLine(one));
      } else {
        grid.AddRow({one.id(), one.label(), MetadataCell(one),
                     format != Format::kTable ? one.text() : Excerpt(one.text())});
      }
    }
    grid.Flush();
  };

  if (command.ids.empty()) {
    session.Check(session.client().ListDocuments(command.request, print));
  } else {
    v1::GetDocumentsRequest request;
    request.set_model_id(command.request.model_id());
    request.set_with_text(command.request.with_text());
    request.set_with_vector(command.request.with_vector());
    request.mutable_ids()->Assign(command.ids.begin(), command.ids.end());
    const v1::GetDocumentsResponse reply = session.Check(session.client().GetDocuments(request));
    if (!reply.missing_ids().empty()) {
      throw Failure("model {} has no document {}", Quoted(request.model_id()),
                    Quoted(reply.missing_ids(0)));
    }
    print(reply);
  }
  grid.Finish();
  out.Commit();
}

}  // namespace

void Run(const DocumentsCommand& command, Session& session) {
  (command.deletes ? Delete : List)(command, session);
}

}  // namespace lowdim::cli
