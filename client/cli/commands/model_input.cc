#include "client/cli/commands/model_input.h"

#include <algorithm>
#include <cstdio>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {

ModelInput::ModelInput(const v1::Model& model, const InputOptions& options, Use use,
                       Session& session)
    : messages_(session.messages()),
      kind_(model.input_kind()),
      columns_(model.input_size()),
      has_vectors_(model.has_vectors()),
      input_(options, ExpectedBy(model, use)) {}

bool ModelInput::NextBatch(size_t max_rows) {
  if (!input_.Read(std::max<size_t>(1, max_rows), batch_)) return false;
  const bool is_taken = input_.kind() == kind_ || kind_ == v1::INPUT_KIND_UNSPECIFIED ||
                        (HoldsNumbers(input_.kind()) && HoldsNumbers(kind_)) ||
                        (input_.kind() == v1::INPUT_KIND_VECTOR && has_vectors_);
  if (!is_taken) {
    throw Failure("{} But this model takes {}s, as its first documents were.", Summary(),
                  NounFor(kind_));
  }
  if (kind_ == v1::INPUT_KIND_VECTOR && input_.kind() == kind_ && batch_.columns != columns_) {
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

QueryRun::QueryRun(const v1::Model& model, const InputOptions& input, Session& session)
    : session_(session), input_(model, input, Use::kQueries, session) {
  // Another version may order its columns differently.
  if (HoldsNumbers(model.input_kind()) && !model.column_names().empty()) version_ = model.version();
}

void QueryRun::Accept(uint64_t version,
                      const google::protobuf::RepeatedPtrField<v1::RowError>& errors) {
  session_.messages().ClearProgress();
  if (version != version_.value_or(version)) {
    throw Failure(
        "the model was replaced midway, so the results do not belong together; try again");
  }
  version_ = version;
  errors_.clear();
  for (const v1::RowError& error : errors) {
    errors_[error.row()] = error;
    unanswered_.Add(batch().IdOf(error.row()), error);
  }
}

const v1::RowError* QueryRun::ErrorOf(size_t row) const {
  const auto found = errors_.find(row);
  return found == errors_.end() ? nullptr : &found->second;
}

void QueryRun::Finish() {
  session_.messages().Note(input_.Summary());
  if (!answered_by_.empty()) session_.messages().Note(answered_by_);
  unanswered_.Warn("had no answer", session_.messages());
}

}  // namespace lowdim::cli
