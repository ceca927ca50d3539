#include "client/cli/commands/model_input.h"

#include <algorithm>
#include <cstdio>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

ExpectedInput ExpectedBy(const v1::Model& model) {
  if (model.input_kind() != v1::INPUT_KIND_VECTOR) return {model.input_kind()};
  return {model.input_kind(), {model.column_names().begin(), model.column_names().end()}};
}

}  // namespace

ModelInput::ModelInput(const v1::Model& model, const InputOptions& options, Session& session)
    : messages_(session.messages()),
      kind_(model.input_kind()),
      columns_(model.input_size()),
      input_(options, ExpectedBy(model)) {
  const std::vector<std::string> names = input_.ColumnNames();
  if (kind_ == v1::INPUT_KIND_VECTOR && !names.empty() && !model.column_names().empty() &&
      !std::ranges::equal(names, model.column_names(), EqualsIgnoringCase)) {
    messages_.Warn("The columns have other names than the model's, and are taken in order.");
  }
}

bool ModelInput::NextBatch(size_t max_rows) {
  if (!input_.Read(std::max<size_t>(1, max_rows), batch_)) return false;
  if (input_.kind() != kind_)
    throw Failure("{} But this model takes {}s.", Summary(), NounFor(kind_));
  if (kind_ == v1::INPUT_KIND_VECTOR && batch_.columns != columns_) {
    throw Failure("{} But this model takes {}.", Summary(), Counted(columns_, "column"));
  }
  std::fflush(stdout);  // On a terminal, the results must end before the bar begins.
  messages_.ShowProgress(Counted(batch_.first_row, "row") + " done", input_.fraction_read());
  return true;
}

void RowErrorTally::Add(const std::string& id, const v1::RowError& error) {
  if (count_++ == 0) first_ = fmt::format("{}: {}", Quoted(id), error.message());
}

void RowErrorTally::Warn(std::string_view outcome, Messages& messages) const {
  if (count_ == 0) return;
  messages.Warn(fmt::format("{} {}. The first is ID {}.", Counted(count_, "row"), outcome, first_));
}

}  // namespace lowdim::cli
