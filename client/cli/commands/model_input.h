// Feeds a stored model with input, a batch at a time, and keeps track of the rows that fail.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "client/cli/commands/session.h"
#include "client/cli/input/expected_input.h"
#include "client/cli/input/input.h"
#include "client/cli/output/describe.h"

namespace lowdim::cli {

// Reads input as the kind that a stored model takes, with the columns in the model's order.
class ModelInput {
 public:
  ModelInput(const v1::Model& model, const InputOptions& options, Use use, Session& session);

  // Shows the progress so far, and reads the next batch. Returns false at the end.
  bool NextBatch(size_t max_rows);
  InputBatch& batch() { return batch_; }
  const InputBatch& batch() const { return batch_; }
  std::string Summary() const { return input_.Summary(); }

 private:
  Messages& messages_;
  v1::InputKind kind_;
  size_t columns_;
  bool has_vectors_;
  Input input_;
  InputBatch batch_;
};

// Counts the rows that a reply set aside, for one warning at the end.
class RowErrorTally {
 public:
  void Add(const std::string& id, const v1::RowError& error);
  // `outcome` is what became of them, such as "had no answer".
  void Warn(std::string_view outcome, Messages& messages) const;

 private:
  size_t count_ = 0;
  std::string first_;
};

inline constexpr size_t kRowsPerQueryBatch = 8192;

// One run of a query command. It reads batches, checks that one version of the model answers them
// all, and keeps track of the rows that have no answer.
class QueryRun {
 public:
  QueryRun(const v1::Model& model, const InputOptions& input, Session& session);

  bool NextBatch(size_t max_rows = kRowsPerQueryBatch) { return input_.NextBatch(max_rows); }
  const InputBatch& batch() const { return input_.batch(); }

  // Returns the reply to the current batch, or throws if it failed or came from another version.
  template <typename Response>
  Response Accept(absl::StatusOr<Response> reply) {
    Response response = session_.Check(std::move(reply));
    Accept(response.version(), response.row_errors());
    session_.NoteIfStale(response.stale());
    if constexpr (requires { response.mode(); }) {
      session_.NoteUnknownKeys(response.unknown_keys());
      answered_by_ = AnsweredBy(response);
    }
    return response;
  }

  // Returns why this row of the batch has no answer, or null if it has one.
  const v1::RowError* ErrorOf(size_t row) const;

  // Says what was read, what answered, and what had no answer.
  void Finish();

 private:
  void Accept(uint64_t version, const google::protobuf::RepeatedPtrField<v1::RowError>& errors);

  Session& session_;
  ModelInput input_;
  std::optional<uint64_t> version_;
  std::map<size_t, v1::RowError> errors_;
  RowErrorTally unanswered_;
  std::string answered_by_;
};

}  // namespace lowdim::cli
