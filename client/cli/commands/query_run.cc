#include "client/cli/commands/query_run.h"

#include <algorithm>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {

QueryRun::QueryRun(const v1::Model& model, const InputOptions& input,
                   const std::string& output_path, Format format, Session& session)
    : session_(session),
      input_size_(model.input_size()),
      format_(format),
      input_(input, {model.column_names().begin(), model.column_names().end()}),
      out_(output_path) {
  if (model.column_names().empty()) return;
  version_ = model.version();  // Another version may order its columns differently.
  const std::vector<std::string> names = input_.ColumnNames();
  if (!names.empty() && !std::ranges::equal(names, model.column_names(), EqualsIgnoringCase)) {
    session.messages().Warn(
        "The columns have other names than the model's, and are taken in order.");
  }
}

bool QueryRun::NextBatch(size_t max_rows) {
  if (grid_) grid_->Flush();
  if (!input_.Read(std::max<size_t>(1, max_rows), batch_)) return false;
  if (batch_.columns != input_size_) {
    throw Failure("{} But this model takes {}.", input_.Summary(), Counted(input_size_, "column"));
  }
  std::fflush(stdout);  // On a terminal, the results must end before the bar begins.
  session_.messages().ShowProgress(Counted(batch_.first_row, "row") + " done",
                                   input_.fraction_read());
  return true;
}

void QueryRun::Accept(uint64_t version,
                      const google::protobuf::RepeatedPtrField<v1::RowError>& errors) {
  session_.messages().ClearProgress();
  if (version != version_.value_or(version)) {
    throw Failure(
        "the model was replaced midway, so the results do not belong together; try again");
  }
  version_ = version;
  errors_.assign(batch_.records.size(), std::nullopt);
  for (const v1::RowError& error : errors) {
    errors_.at(error.row()) = error;
    if (unanswered_++ > 0) continue;
    first_unanswered_ = fmt::format("{}: {}", Quoted(batch_.IdOf(error.row())), error.message());
  }
}

Grid& QueryRun::GridWith(const std::vector<std::string>& header) {
  return grid_ ? *grid_ : grid_.emplace(out_, format_, header);
}

void QueryRun::Finish() {
  out_.Commit();
  session_.messages().Note(input_.Summary());
  if (unanswered_ == 0) return;
  session_.messages().Warn(fmt::format("{} had no answer. The first is ID {}.",
                                       Counted(unanswered_, "row"), first_unanswered_));
}

}  // namespace lowdim::cli
